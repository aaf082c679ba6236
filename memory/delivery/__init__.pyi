from .beside_code import lines_beside as lines_beside
from .delivering import (
    Channel as Channel,
    Delivery as Delivery,
    begin_turn as begin_turn,
    charge as charge,
    count_as_read as count_as_read,
    deliver as deliver,
    update_ledger as update_ledger,
)
from .explaining import explain as explain
from .ledger import Charge as Charge, Ledger as Ledger
from .moment import Moment as Moment
from .packing import for_the_proxy as for_the_proxy
from .replays import keep_replays as keep_replays, purge_replays as purge_replays, replays_for as replays_for
from .settings import proactive as proactive
from .timeline import TIMELINE as TIMELINE, erase_deliveries as erase_deliveries, latest_deliveries as latest_deliveries
