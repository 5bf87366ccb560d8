"""The stores, models, tools and computer that the nodes of one run use."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..changes.tracking import Changes
from ..checkpoints.batch import Batch
from ..checkpoints.capacity import Capacity
from ..checkpoints.database import Database
from ..checkpoints.inbox import Inbox
from ..checkpoints.journal import Journal
from ..checkpoints.ledger import Ledger
from ..checkpoints.roster import Roster
from ..checkpoints.variables import Variables
from ..computer.computer import Computer
from ..computer.masking import Mask
from ..computer.sandbox import Kind
from ..computer.workspace import Workspace
from ..knowledge.memory.long_term import Memory
from ..knowledge.retrieval.history import History
from ..models.catalog import Models
from ..models.chat import Profile
from ..models.embeddings import Embedder
from ..prompts.persona import Personas
from ..prompts.templates import Prompts
from ..settings import Settings
from ..tools.instruments import Instruments
from ..tools.registry import Registry
from .reporter import Reporter

if TYPE_CHECKING:
    from .strategy import Strategy


@dataclass(frozen=True)
class RunServices:
    database: Database
    batch: Batch
    """The journal, the ledger and the events go through it, and so do checkpoints in the same database."""
    journal: Journal
    ledger: Ledger
    inbox: Inbox
    variables: Variables
    roster: Roster
    capacity: Capacity
    reporter: Reporter

    prompts: Prompts
    personas: Personas
    models: Models
    embedder: Embedder | None
    registry: Registry
    instruments: Instruments
    memory: Memory | None
    history: History

    computer: Computer
    sandbox: Kind
    workspace: Workspace
    changes: Changes
    mask: Mask
    strategy_for: Callable[[Profile], "Strategy"]
    save_options: Callable[[dict[str, Any]], Awaitable[Settings]]
    """Stores changed options with the thread, and returns the settings that the operator allows of them."""

    @property
    def sandboxed(self) -> bool:
        return self.sandbox != "none"
