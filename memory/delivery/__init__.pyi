from .arrival import describe_arrival as describe_arrival
from .deliverer import Deliverer as Deliverer
from .offer import Offer as Offer
from .render import Delivery as Delivery
from .select import Channel as Channel
from .settings import DeliverySettings as DeliverySettings
from .triggers import Event as Event
