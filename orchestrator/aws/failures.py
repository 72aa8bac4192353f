"""Every way in which a call to AWS fails, as one error that says what to do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import urllib3.exceptions
from botocore import exceptions as botocore
from botocore.eventstream import ParserError

from orchestrator.common.errors import EvaluationError
from orchestrator.records.calls import Fault

_FAULTS: dict[Fault, tuple[str, ...]] = {
    "throttled": ("throttling", "toomanyrequests", "slowdown", "requestlimitexceeded", "modelnotready"),
    "timeout": ("modeltimeout", "readtimeout"),
    "model_error": ("modelerror",),
    "broken_stream": ("modelstreamerror", "brokenstream"),
    "service": ("internalserver", "serviceunavailable", "requesttimeout", "connection"),
    "denied": ("accessdenied", "resourcenotfound", "servicequotaexceeded"),
}
_BAD_CREDENTIALS = (
    "expiredtoken",
    "unrecognizedclient",
    "invalidclienttokenid",
    "invalidaccesskeyid",
    "invalidtoken",
    "invalidsignature",
    "signaturedoesnotmatch",
    "incompletesignature",
)
_ABSENT = ("ResourceNotFound", "NoSuchBucket", "NoSuchTagSet")
_SAID_ABSENT = ("does not exist", "Could not find pipeline")
_NO_CREDENTIALS = (
    botocore.NoCredentialsError,
    botocore.PartialCredentialsError,
    botocore.CredentialRetrievalError,
    botocore.TokenRetrievalError,
    botocore.SSOError,
    botocore.LoginError,
    botocore.ProfileNotFound,
)

SUBMIT_FORM = "An administrator submits it once, by opening an Anthropic model in the Bedrock console's catalogue."
CHANGE_RETENTION = (
    "It needs the mode aws_review, in which AWS keeps prompts and answers for review. An administrator sets that "
    "with PutAccountDataRetention, for every caller in the account. Or choose another model."
)
RAISE_QUOTA = "Request an increase in the Service Quotas console, or from Support."

# Fragments of AWS's messages, most specific first, each with its fix.
_FIXES = {
    "service control policy": (
        "Your organisation forbids this, and no policy in this account can overrule it. A cross-Region profile needs "
        "every one of its Regions allowed: ask the organisation's administrator, or choose a model served in fewer."
    ),
    "explicit deny": "A policy denies this, which no grant can overrule. Ask its owner to change it.",
    "use case details": f"Anthropic needs its first-use form. {SUBMIT_FORM}",
    "data retention mode": CHANGE_RETENTION,
    "not authorized to invoke this api operation": (
        "This Region lacks the operation, or AWS has not opened it to the account. Try another Region, or Support."
    ),
    "attempting to assume rolearn": (
        "Bedrock cannot assume aws.role_arn. Its trust policy must name bedrock.amazonaws.com "
        "(`bedrock-eval setup` makes such a role)."
    ),
    "access denied message from s3": "Let aws.role_arn read and write the bucket, as `bedrock-eval setup` does.",
    "does not have permission": (
        "Let aws.role_arn invoke this model in every destination Region: run `bedrock-eval setup` again. If its role "
        "is still refused, set `aws.wide_jobs_role: true`, which lets it invoke any model, and run `setup` once more."
    ),
    "on-demand throughput isn": "Name a system inference profile as the model, such as one that starts `au.`.",
    "aws-marketplace": "Someone with aws-marketplace:Subscribe must call this model once in this account.",
    "not available for this account": "Ask AWS for access to this model, or choose another.",
    "as legacy": "The provider has retired this model. Choose a current one.",
    "end of its life": "The provider has retired this model. Choose a current one.",
    "throttling exception while serving": "Raise the model's quota, or run when nothing else is using it.",
    "tokens per day": (
        f"A new account's quota can be zero, which no wait mends; `bedrock-eval doctor` shows it. {RAISE_QUOTA} "
        "If it was only used up, run again tomorrow to go on from here."
    ),
    "temperature": "Remove `temperature` from this candidate's prompt settings.",
    "correctness does not exist": "Judge metrics belong in the judge's file, not under jobs.programmatic.",
    "not authorized to perform: cloudformation": "The stack holds roles, so it takes an administrator.",
    "not authorized to perform: iam:create": "The stack holds roles, so it takes an administrator.",
    "length less than or equal to 100": "Shorten each rating in the judge's `scale` to 100 characters.",
    "not authorized": "Give the caller the policy that `bedrock-eval setup` prints.",
    "could not connect": "Check the network, aws.region and any AWS_ENDPOINT_URL.",
}


def with_fix(message: str) -> str:
    """AWS's own words, followed by what to do about them where that is known."""
    fix = next((fix for fragment, fix in _FIXES.items() if fragment in message.lower()), None)
    return f"{message.rstrip('. ')}. {fix}" if fix else message


class AwsError(EvaluationError):
    """AWS refused a call, or never answered it."""

    def __init__(self, operation: str, code: str, message: str, status: int = 0, request_id: str | None = None) -> None:
        super().__init__(with_fix(f"{operation} failed with {code}: {message}"))
        self.code, self.message, self.status, self.request_id = code, message, status, request_id

    @property
    def fault(self) -> Fault:
        if "tokens per day" in self.message.lower():
            return "denied"
        for fault, codes in _FAULTS.items():
            if self.code.lower().startswith(codes):
                return fault
        if self.status in (403, 429):
            return "denied" if self.status == 403 else "throttled"
        return "service" if self.status >= 500 else "rejected"

    @property
    def transient(self) -> bool:
        return self.fault not in ("rejected", "denied")


class CredentialsError(EvaluationError):
    """No later call can work either, so the whole command stops."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"AWS credentials are missing, expired or refused ({cause}). Sign in again (`aws login`, "
            "`aws sso login`, or set AWS_PROFILE) and repeat the command: a run goes on from where it stopped."
        )


def if_present[T](look_up: Callable[[], T]) -> T | None:
    """None where AWS answers that there is no such thing, which each service says in its own way."""
    try:
        return look_up()
    except AwsError as error:
        if error.code.startswith(_ABSENT) or any(words in error.message for words in _SAID_ABSENT):
            return None
        raise


@contextmanager
def translated(operation: str) -> Iterator[None]:
    """Turn whatever boto3 raises, while calling or while reading a reply, into one of the two errors."""
    try:
        yield
    except botocore.ClientError as error:
        found = error.response.get("Error", {})
        code = found.get("Code") or "BrokenStream"
        if code.lower().startswith(_BAD_CREDENTIALS):
            # AWS's message can quote the request, session token and all.
            raise CredentialsError(code) from None
        metadata: Any = error.response.get("ResponseMetadata", {})
        passing = isinstance(error, botocore.EventStreamError) and code != "validationException"
        status = 500 if passing else metadata.get("HTTPStatusCode", 0)
        raise AwsError(operation, code, found.get("Message") or "", status, metadata.get("RequestId")) from None
    except _NO_CREDENTIALS as error:
        raise CredentialsError(type(error).__name__) from None
    except botocore.ReadTimeoutError, urllib3.exceptions.ReadTimeoutError:
        raise AwsError(operation, "ReadTimeout", "no reply came in time") from None
    except (urllib3.exceptions.HTTPError, ParserError, botocore.IncompleteReadError) as error:
        raise AwsError(operation, "BrokenStream", f"the reply broke off ({type(error).__name__})") from None
    except (botocore.ConnectionError, botocore.HTTPClientError) as error:
        raise AwsError(operation, "ConnectionError", str(error)) from None
    except botocore.BotoCoreError as error:
        raise AwsError(operation, type(error).__name__, str(error)) from None
