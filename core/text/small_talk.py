"""The everyday talk that goes on while a standing order waits, and says nothing against it. English only."""

import re

from core.text.remarks.english import beyond_courtesy
from core.text.remarks.sentences import sentences_of


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"(?<!\w)(?:{phrase})(?!\w)" for phrase in phrases), re.IGNORECASE)


_AT_A_PAUSE = r"(?= *(?:[.!,\n]|\Z))"

# These hold a word that an objection would use, such as "no", "once" or "merge". They are cut out of the text,
# and whatever is left is judged as usual.
_ASSENT_TO_A_MERGE = _any_of(
    r"(?:(?:i will |i'll |this will |it will |will )?merge|merging) (?:this |it )?(?:when|once|as soon as) "
    r"(?:ci |it |(?:the )?(?:checks|tests|build) )?"
    r"(?:(?:is |are |goes |turns )?(?:green|done)|pass(?:es)?|finish(?:es)?)",
    rf"(?<![\w'] )merging(?: now)?{_AT_A_PAUSE}",
    rf"(?:i )?(?:didn't|did not) know (?:about )?(?:that|this)(?: \w+){{0,2}}{_AT_A_PAUSE}",
    rf"let's (?:(?:merge|ship|land) (?:it|this)|get (?:it|this) (?:in|merged)){_AT_A_PAUSE}",
    r"(?<![\w'] )(?:(?:this |it )?(?:is |looks )|it's )?(?:good|ready|fine|safe) to (?:merge|go|land|ship)"
    rf"{_AT_A_PAUSE}",
    rf"(?:once|when|after) (?:this|it)(?: (?:is|gets|has)|'s)? (?:in{_AT_A_PAUSE}|merged|merges|lands|landed)",
    r"(?:i (?:have|see) )?no (?:further |more |other )?(?:objections?|concerns?|complaints|blockers)"
    r"(?: (?:from (?:me|my side)|here))?",
    r"(?:i )?(?:don't|do not) (?:see|have) any (?:objections|concerns|issues|problems)(?: here| with (?:this|it))?",
    r"nothing (?:to add|blocking)|(?:(?:it's|it is|this is) )?(?:not (?:a blocker|blocking)|non-?blocking)",
    rf"no (?:worries|problem)(?: at all)?{_AT_A_PAUSE}",
    r"(?:i )?can(?:'t|not) wait(?: for (?:this|it)(?: to (?:land|ship|be released))?| to (?:use|try) (?:this|it))?"
    rf"{_AT_A_PAUSE}",
    r"(?:(?:it's|it is) )?not related to (?:this|the|your) (?:pr|change)",
    r"(?:(?<=your )|(?<=great )|(?<=nice )|(?<=good ))first(?= (?:contribution|pr|pull request|patch|commit))",
    r"(?:the |that )?(?:\w+ )?failures? (?:is|are|was|were)(?: not|n't) (?:related|your fault)(?: to this(?: \w+)?)?",
)
_NUDGES = _any_of(
    r"(?:a )?(?:friendly|gentle) (?:ping|bump|reminder)|ping",
    r"(?:(?:is|are) there )?any (?:updates?|news|luck|progress)(?: (?:on this(?: one)?|here))?\??",
    r"(?:(?:we're|we are|i'm|i am) )?(?:still )?waiting (?:for|on) (?:the |a |your |more )?"
    r"(?:logs?|repro\w*|details|info\w*|reply|response|answer|feedback|author|reporter)(?: here)?",
    r"(?:(?:we|i) )?still need (?:the |a |your |more )?(?:logs?|repro\w*|details|info\w*)",
    r"(?:i )?(?:still )?(?:can't|cannot|couldn't|could not|(?:am |was )?unable to) repro\w*(?: this| it)?"
    r"(?: either| here| on main)?",
    r"thank(?:s| you) for (?:(?:the|your) (?:\w+ )?report|reporting(?: this| it)?|filing this)",
    r"works (?:fine )?for me(?: too| as well)?",
    r"(?:i agree|makes sense|fine (?:by|with) me)",
)
_MENTION = re.compile(r"(?<!\w)@[\w/-]++")

# The rest are for the clauses of `sentences_of`.
# Praise opens its clause. Further in, the same words are in "this no longer works" and "I doubt this helps".
_LEAD_IN = (
    r"(?:(?:and|i|we|this|it|that|(?:i|it|that)'[ms]|am|is|looks|will|have|confirmed|just|what|an?|many|very|really"
    r"|so|all|lgtm) )*"
)
_GOOD = r"(?:nice|great|good|awesome|excellent|neat|helpful)"
_PRAISE = re.compile(
    rf"{_LEAD_IN}(?:{_GOOD}|thanks?|thx|love|glad|happy|welcome|congrat\w*|appreciate\w*|looking forward|kudos"
    r"|helps?(?! me| us)|approved|works(?!.* only\b)|(?:tested|verified)(?!.* (?:and (?!it works)|fail|error)))\b"
    rf"|the (?:\w+ ){{1,3}}(?:is|are|looks?) {_GOOD}(?: too)?$"
)
_ABOUT_CI = re.compile(r"flak\w+|re-?r[ua]n\w*|restart\w*|re-?trigger\w*|retr(?:y|ied|ying)|retest\w*")
_BLAMES_CI = re.compile(r"\bfail\w* \w+ unrelated|\bunrelated (?:\w+ )?failures?|\bci is (?:slow|stuck|green)")
# All else that such a clause may hold. "Restarting the server loses all sessions" is about the change.
_BESIDE_CI = re.compile(
    r"i|i'll|will|have|let|me|it|it's|them|this|that|the|an?|one|is|are|was|were|looks?|seems?|like|just|known|probably"
    r"|again|now|today|too|and|on|ci|tests?|jobs?|checks?|builds?|workflows?|runs?|fail\w*|unrelated|slow|stuck|green"
    r"|network|linux|windows|macos|main|master|CODE|LINK|NUMBER"
)
_THIS = "(?:this|it|the fix|the change)"
_I_WILL = "(?:(?:i|we)(?:'ll| will| can) |will )"
# Each of these is a whole clause.
_ASIDES = _any_of(
    # Agreement and manners
    r"(?:lgtm|sgtm|looks (?:fine|right|correct)|\+NUMBER)(?: too| as well| (?:from|to) me| from my side)",
    r"(?:that |this )?makes sense|i agree|fair enough|got it|fine (?:by|with) me|well done|nicely done|yay|woohoo",
    r"i (?:really )?like (?:it|this(?: approach| change| a lot)?)|(?:exactly|just) what (?:i|we) (?:needed|wanted)",
    r"(?:exactly|just) what i had in mind|finally",
    rf"(?:{_THIS} (?:is|looks) )?(?:much|so much|a lot) (?:better|cleaner|simpler|nicer)(?: now)?",
    rf"(?:{_THIS} is )?(?:a )?(?:big|huge|real) improvement|all (?:my )?comments (?:are )?(?:addressed|resolved)",
    r"(?:i've|i have) been waiting for this(?: one)?|that was (?:fast|quick)|confirmed the fix(?: locally)?",
    r"(?:(?:this|it) has|it's) been (?:bugging|bothering|annoying) (?:me|us)(?: for \w+(?: \w+)?)?",
    r"(?:sorry|apologies) (?:for|about) the (?:\w+ )?(?:delay|wait|review|reply|response|noise|silence)",
    # How CI stands
    r"(?:just )?waiting (?:for|on) (?:ci|(?:the )?(?:checks|tests|build))(?: to (?:finish|pass))?(?: now)?",
    r"(?:ci|(?:all |the )?(?:checks|tests)) (?:(?:is|are) (?:still running|green|passing)|pass(?:es|ed)?)(?: now)?",
    r"(?:the )?(?:\w+ )?runner (?:timed out|died|got stuck)",
    r"(?:the |that )?(?:\S+ ){0,2}failures? (?:is|are|was|were|looks?|seems?) (?:unrelated|a (?:known )?flake|flaky)",
    r"(?:opened|filed) THREAD (?:for|to track) the (?:flake|flaky \w+)",
    # What comes after the merge
    rf"(?:{_THIS} will|it'll|this'll|will) (?:go out|ship|be(?: included| released| available| out)?) (?:in|with) "
    r"(?:the next (?:\w+ )?(?:release|version)|NUMBER)",
    rf"{_I_WILL}(?:(?:cut|tag|publish|do|make) (?:a (?:new |patch )?release|NUMBER)|backport (?:this|it)"
    r"(?: to NUMBER)?)(?: today| tomorrow| afterwards| soon| (?:this|next) week)?",
    rf"{_I_WILL}(?:do|add|handle|update|clean up|tackle) (?:the (?:docs|rest|changelog|tests|nits)|more tests) "
    r"in a follow-?up(?: pr)?",
    r"(?:a )?follow-?up(?: pr)? (?:is|would be) (?:fine|great|good|welcome)",
    # Pointers
    r"(?:cc|fyi)(?: PERSON)*(?: fyi)?|(?:PERSON )+fyi",
    r"(?:added|moved)(?: it| this)? to the (?:\S+ )?milestone|(?:retitled|labell?ed)(?: it| this)?(?: as \S+)?",
    r"(?:this )?(?:also )?(?:fixes|closes|resolves) THREAD(?: and THREAD)*(?: too| as well)?",
)


def without_assent_to_a_merge(words: str) -> str:
    return _ASSENT_TO_A_MERGE.sub("", words.replace("\u2019", "'"))


def without_nudges(words: str) -> str:
    """Without the reminders to the reporter, as in "@ann any update?", and without agreement to the closing."""
    return _NUDGES.sub(".", _MENTION.sub("", words.replace("\u2019", "'")))


def is_small_talk(words: str) -> bool:
    """Whether each clause only thanks, praises, points at something, or speaks of CI or of what follows the merge."""
    clauses = [clause for sentence in sentences_of(words) for clause in beyond_courtesy(sentence)]
    clauses = [clause for clause in clauses if clause != "PERSON"] or clauses  # as in "Nice work, @ann!"
    return all(_PRAISE.match(clause) or _ASIDES.fullmatch(clause) or _is_about_ci(clause) for clause in clauses)


def _is_about_ci(clause: str) -> bool:
    words = clause.split()
    has_a_cue = any(map(_ABOUT_CI.fullmatch, words)) or _BLAMES_CI.search(clause) is not None
    return has_a_cue and all(_ABOUT_CI.fullmatch(word) or _BESIDE_CI.fullmatch(word) for word in words)
