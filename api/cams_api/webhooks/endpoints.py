from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from cams_api.access import CallerDep, StoreDep
from cams_api.fields import Body, Id, Time, View
from cams_api.paging import Page, PagingDep
from cams_store.records import find
from cams_store.tables import webhooks
from cams_store.webhooks import add_webhook

router = APIRouter(prefix="/webhooks", tags=["webhooks"])

Url = Annotated[
    str,
    Field(
        max_length=2000,
        pattern=r"^[!-~]+$",
        description="On a host that the administrator listed.",
        examples=["https://portal.example.org/hooks/cams"],
    ),
]


class NewWebhook(Body):
    """An address to add."""

    url: Url


class Webhook(View):
    """An address that gets a signed POST whenever one of the project's jobs ends."""

    id: Id
    url: Url
    created_at: Time
    disabled_at: Time | None = Field(
        description="When it answered 410 Gone. Since then it has been sent nothing."
    )


class IssuedWebhook(Webhook):
    """A new webhook, with its secret."""

    secret: str = Field(description="For any Standard Webhooks library. It is shown this once.")


@router.post("", status_code=201)
def create_webhook(store: StoreDep, caller: CallerDep, new: NewWebhook) -> IssuedWebhook:
    """Send the events job.succeeded, job.failed and job.cancelled to an address."""
    return IssuedWebhook.model_validate(add_webhook(store, caller.project_id, new.url))


@router.get("")
def list_webhooks(store: StoreDep, caller: CallerDep, paging: PagingDep) -> Page[Webhook]:
    """The project's webhooks."""
    return paging.of_project(store, webhooks, caller.project_id, Webhook.model_validate)


@router.delete("/{webhook_id}", status_code=204)
def delete_webhook(store: StoreDep, caller: CallerDep, webhook_id: str) -> None:
    """Delete a webhook, and the messages that still wait for it."""
    store.database.run(find, webhooks, caller.project_id, webhook_id)
    store.database.execute(webhooks.delete().where(webhooks.c.id == webhook_id))
