from .continuation import (
    continues_a_secret as continues_a_secret,
    without_continued_secrets as without_continued_secrets,
)
from .redaction import (
    HIDDEN as HIDDEN,
    names_a_secret as names_a_secret,
    redacted as redacted,
    secrets_in as secrets_in,
)
from .refusal import (
    SensitiveContentError as SensitiveContentError,
    refuse_secrets as refuse_secrets,
    secret_rule as secret_rule,
)
