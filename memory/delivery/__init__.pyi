from .arrival import describe_arrival as describe_arrival
from .deliverer import Deliverer as Deliverer
from .fixes import fix_notice as fix_notice
from .notices import Notice as Notice
from .offer import Offer as Offer
from .render import Delivery as Delivery
from .rules import rule_notice as rule_notice, stated_rules as stated_rules
from .select import Channel as Channel
from .settings import DeliverySettings as DeliverySettings
from .tasks import tasks_notice as tasks_notice
from .triggers import Event as Event
