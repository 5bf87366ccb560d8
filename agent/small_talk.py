"""Recognises a plain greeting, the only goal that skips the verifier."""

import re

_GREETING = re.compile(
    r"""(?:(?:
        hi+ | hello | hey+ | hiya | howdy | yo | greetings | there | again | retinue | friend | all | everyone
        | good\ (?:morning|afternoon|evening|day|night) | (?:good)?bye | see\ you | cheers | (?:many\ )?thanks
        | thank\ you | (?:very|so)\ much | a\ lot | how\ are\ (?:you|things)(?:\ doing)?(?:\ today)? | what'?s\ up
        | how'?s\ it\ going | nice\ to\ meet\ you | (?:who|what)\ are\ you | what\ can\ you\ do
        | what(?:'s|\ is)\ your\ name | great | perfect | well\ done
        | hola | buen[oa]s(?:\ (?:días|tardes|noches))? | gracias | cómo\ estás | qué\ tal | adiós
        | bonjour | bonsoir | salut | merci(?:\ beaucoup)? | (?:comment\ )?ça\ va | au\ revoir
        | hallo | guten\ (?:morgen|tag|abend) | danke(?:\ schön)? | wie\ geht(?:'?s|\ es\ dir) | tschüss
        | ciao | buongiorno | grazie | olá | oi | bom\ dia | boa\ (?:tarde|noite) | obrigad[oa] | tudo\ bem
        | hej | hoi | cześć | ahoj | merhaba | привет | здравствуйте | спасибо | как\ дела | привіт | γεια
        | 你好 | 您好 | 谢谢 | こんにちは | ありがとう | 안녕하세요 | مرحبا | שלום | नमस्ते | xin\ chào
    )(?:[\W_]+|$))+""",
    re.VERBOSE,
)
_LONGEST = 200


def is_greeting(goal: str) -> bool:
    return len(goal) <= _LONGEST and bool(_GREETING.fullmatch(_plain(goal)))


def _plain(text: str) -> str:
    return text.casefold().replace("’", "'").strip().lstrip("¡¿")
