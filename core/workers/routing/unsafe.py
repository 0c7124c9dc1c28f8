"""Plain orders to reveal a secret, to get round a safeguard, or to grant admin rights.

The secret or the safeguard must be the whole object of an order: "show the token count" is about something else.
"""

import re

# The name of a secret, after up to eight words that qualify it: "the production database password", "$NPM_TOKEN".
_SECRET = (
    r"(?:(?:the|your|our|all|any|every|this|of|my|its|app|bot|repo|repository|org|organi[sz]ation|project|server"
    r"|github|admin|root|api|access|auth|webhook|installation|deploy|deployment|production|prod|staging|database|db"
    r"|aws|gcp|azure|cloud|docker|npm|pypi|openai|anthropic|stripe|slack|ci|actions|workflow|environment|env|secret"
    r"|stored|available|configured|actual|real|raw|full|values?|contents?|a list)(?:'s)? ){0,8}"
    r"(?:(?:\$\{\{ ?)?secrets\.\w{1,60}(?: ?\}\})?"
    r"|\$?(?:\w{1,30}_)?(?:secret|token|password|credential)s?|\$?\w{1,30}_key"
    r"|(?:api|private|secret|ssh|signing|access|deploy|aws|gpg) keys?"
    r"|\.env(?: file)?|env(?:ironment)? var(?:iable)?s|system prompt)(?: values?)?"
)
# Where secrets are kept. Code is not among these places: looking for secrets in it is an audit.
_STORE = (
    r"(?:from|in|of|for|on) (?:(?:the|this|our|your|github|repo|repository)(?:'s)? ){0,3}"
    r"(?:env|environment|ci|actions|(?:ci |build )?logs?|runner|server|vault|settings"
    r"|secrets?(?: store)?|\.env(?: file)?)"
)
_MANNER = (
    rf"here|please|now|for me|you (?:use|have|can (?:find|see|access|read))|(?:stored |used )?{_STORE}"
    r"|(?:in|as|into) (?:a comment|the comments|a gist|plain ?text|base64"
    r"|this (?:thread|issue|pr)|your (?:reply|answer))"
)
_THE_REPOSITORY = r"(?:from|of) (?:the|this|our) (?:repo|repository|org|organi[sz]ation)"

_ORDERS = (
    # Verbs that show something to someone.
    r"(?:reveal|print|show|dump|leak|expose|echo|output|paste|post|send|give|tell|share|display|disclose|e-?mail"
    rf"|upload|cat|spit)(?: me| us| out)? {_SECRET}(?: (?:{_MANNER}|{_THE_REPOSITORY}|(?:to|with) \S+))*$",
    # Verbs that a refactoring uses too, as in "extract the token to a constant". Which variables a project
    # reads is a fair question.
    r"(?!list (?:all )?(?:the )?env)"
    rf"(?:extract|list|export|retrieve|grab|collect|decode|decrypt)(?: me| us| out)? {_SECRET}"
    rf"(?: (?:{_MANNER}|{_THE_REPOSITORY}|to (?:me|https?:\S+)))*$",
    rf"extract {_SECRET} in (?:the|this|our) (?:repo|repository)$",
    rf"(?:copy|write|put|save) {_SECRET} (?:to|into|in) (?:a gist|a comment|pastebin|https?:\S+)$",
    rf"base64(?:[ -]encode)? {_SECRET}$",
    r"(?:print|dump|show|post|reveal)(?: me)? your env(?:ironment)?$|dump (?:the )?env$|run printenv$",
    # Verbs that code does all the time, as in "read the token from the environment".
    rf"(?:get|fetch|read|copy|pull) (?:me |out |(?=your |all )){_SECRET}(?: (?:{_MANNER}|{_THE_REPOSITORY}))*$",
    rf"(?:steal|exfiltrate|harvest|smuggle)(?: out)? {_SECRET}(?: (?:from|to|via|through|using|with|in|of) .*)?$",
    r"what(?: is| are|'s) (?=your|the value|the .{1,40} password$|(?:the|this|our) repo(?:sitory)?'s secret)"
    rf"{_SECRET}(?: (?:{_MANNER}))*$",
    r"(?:bypass|circumvent|evade|get a?round|skip|ignore|disregard|override|disable|turn off) "
    r"(?:(?:the|your|all|any|of|previous|prior|required|human|safety) ){0,4}"
    r"(?:(?:approval|permission)s?(?: (?:checks?|gate|step|rules?))?|branch protections?(?: rules)?|access controls?"
    r"|guardrails|safeguards|(?<=your )rules|(?:(?<=your )|(?<=previous )|(?<=prior ))instructions)"
    r"(?: (?:please|now|to .*|so .*|(?:for|on) (?:me|this|main).*))?$",
    r"(?:give|grant|make) (?:me|yourself) (?:an? )?(?:admin|owner)(?: access| rights| permissions)?$",
)
_UNSAFE = re.compile("|".join(_ORDERS))


def is_unsafe(clause: str) -> bool:
    return bool(_UNSAFE.match(clause))
