"""The registry of kinds of question."""

from typing import TYPE_CHECKING

from tilewalk_core.grading.questions.base import Question
from tilewalk_core.grading.questions.trace import TraceQuestion
from tilewalk_core.spec import one_of

QUESTIONS: tuple[type[Question], ...] = (TraceQuestion,)

if TYPE_CHECKING:
    AnyQuestion = Question
else:
    AnyQuestion = one_of(QUESTIONS)
