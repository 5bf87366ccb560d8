"""Notes the schedules as they stand before the move."""

from deskwork import keep
from timetable import schedules

keep("before", schedules())
