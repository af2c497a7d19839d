"""Every operation that the API accepts: those of `core`, and those that need a part which one scheduler has."""

from queueadmin.core.bulk.access import GrantAccess, RevokeAccess
from queueadmin.core.bulk.person import RemovePerson
from queueadmin.core.bulk.settings import SetMany
from queueadmin.core.operations import Add, Convert, Move, Remove, SetValue, Share, Split, Start, Stop
from queueadmin.schedulers.federation.operations import AddPolicy, RemovePolicy, Weigh
from queueadmin.schedulers.upgrades import PrepareUpgrade
from queueadmin.schedulers.yarn.node_labels import DropLabel, GrantLabel

_Common = SetValue | Stop | Start | Add | Remove | Move | Split | Share | Convert | PrepareUpgrade
AnyBulkOperation = SetMany | GrantAccess | RevokeAccess | RemovePerson
AnyOperation = _Common | AnyBulkOperation | GrantLabel | DropLabel | AddPolicy | RemovePolicy | Weigh
