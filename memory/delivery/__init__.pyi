from .deliverer import Deliverer as Deliverer
from .render import Delivery as Delivery
from .select import Channel as Channel
from .settings import DeliverySettings as DeliverySettings
from .triggers import Event as Event

# isort: split
# TEMPORARY
from .ledger import Ledger as Ledger
from .settings import proactive as proactive
from .temporary import (
    Charge as Charge,
    Moment as Moment,
    begin_turn as begin_turn,
    charge as charge,
    count_as_read as count_as_read,
    explain as explain,
    for_the_proxy as for_the_proxy,
    latest_deliveries as latest_deliveries,
    update_ledger as update_ledger,
)
