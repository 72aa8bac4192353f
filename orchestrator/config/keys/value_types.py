"""The kinds of value that keys take."""

from typing import Annotated

from msgspec import Meta

Text = Annotated[str, Meta(min_length=1)]
Word = Annotated[str, Meta(pattern=r"^[A-Za-z][\w-]{0,39}$", examples=["short"])]
FunctionName = Annotated[str, Meta(pattern=r"^.+\.py:\w+$", examples=["scorers.py:short"])]
Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Amount = Annotated[float, Meta(ge=0)]
Rate = Annotated[float, Meta(ge=0, le=1)]
Region = Annotated[str, Meta(pattern=r"^[a-z]{2,4}(-[a-z]+)+-\d+$", examples=["ap-southeast-2"])]
Bucket = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$", examples=["acme-evaluations"])]
Prefix = Annotated[str, Meta(pattern=r"^[\w.-]+(/[\w.-]+)*$", examples=["team/evaluations"])]
RoleArn = Annotated[
    str, Meta(pattern=r"^arn:aws[^:]*:iam::\d{12}:role/.+$", examples=["arn:aws:iam::111122223333:role/name"])
]
TopicArn = Annotated[
    str,
    Meta(pattern=r"^arn:aws[^:]*:sns:[a-z0-9-]+:\d{12}:[\w-]+$", examples=["arn:aws:sns:us-east-1:111122223333:name"]),
]
ModelId = Annotated[str, Meta(pattern=r"^\S+\.\S+$|^arn:\S+$", examples=["amazon.nova-lite-v1:0"])]
Tag = Annotated[str, Meta(pattern=r"^[\w .:/=+@-]{1,128}$", examples=["field-service"])]


def about(description: str) -> Meta:
    return Meta(description=description)
