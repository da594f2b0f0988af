"""The meanings of the lists, sides and topics of a question."""

import re
from dataclasses import replace

from s_agent_ros.agent.language.meaning.conditions import ConditionRules
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    Options,
    Reference,
    Setting,
    Sides,
    Topic,
    require,
)
from s_agent_ros.agent.language.meaning.viewpoints import ViewpointRules
from s_agent_ros.agent.language.queries import (
    Condition,
    NounPhrase,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.vocabulary.attributes import split_attributes


class PhraseRules(ConditionRules, ViewpointRules):
    """The grammar rules for all the parts of questions."""

    def options(self, *phrases: NounPhrase) -> Options:
        require(all(phrase.refers_to != "focus" or phrase.words == "it" for phrase in phrases))
        require(all(phrase.words != ANY_CLASS for phrase in phrases))
        return Options(phrases)

    anchor_options = options

    def side(self, word: Token, reference: NounPhrase | None = None) -> Sides:
        core = re.findall(r"(?:front|ahead|forward|back|behind|rear|left|right)[- ]?", word.text)
        worded = "".join(core).strip("- ") or word.text
        return Sides({word.value: worded}, reference)

    def sides(self, *parts: Sides) -> Sides:
        references = list(dict.fromkeys(part.reference for part in parts if part.reference))
        # In 'left of the sofa or right of it', 'it' is the sofa again.
        require(references[1:] in ([], [FOCUS]))
        choices = {sector: worded for part in parts for sector, worded in part.choices.items()}
        require(len(choices) == len(parts))
        return Sides(choices, references[0] if references else None)

    def topic(self, phrase: NounPhrase) -> Topic:
        require(
            phrase.refers_to == "name" and self.names.is_known(split_attributes(phrase.words)[1])
        )
        return Topic(phrase)

    def setting(self, area: Condition) -> Setting:
        return Setting(area)

    def setting_outside(self, area: Condition) -> Setting:
        return Setting(replace(area, negate=True))

    def category(self, word: Token) -> Token:
        """Accept a category, such as 'appliance' in 'Which appliance is taller, X or Y?'."""
        return word

    def reference(self, phrase: NounPhrase) -> Reference:
        return Reference(phrase)
