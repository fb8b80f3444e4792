"""user: who may use the server."""

from typing import TYPE_CHECKING, Annotated

import typer

import chartsift
from chartsift.cli.options import DEFAULT_WORKSPACE, Format, FormatOption, StoreOption, WorkspaceOption, emit
from chartsift.core.errors import ChartsiftError

if TYPE_CHECKING:
    from chartsift.query_api.admin.users import NewToken, User

app = typer.Typer(help="Add the server's users, and issue and revoke their tokens.", no_args_is_help=True)

_ROLES = "clinician, researcher, admin or monitor."
StudyOption = Annotated[str | None, typer.Option(help="The patient list that confines a researcher.")]


@app.command()
def add(
    name: str,
    role: Annotated[str, typer.Option(help=_ROLES)],
    study: StudyOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Add a user. With SSO, the name is the one that the proxy sends."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.users.add(name, role, study), output, _show_user)
    if output is Format.TEXT:
        typer.echo("Unless they sign in by SSO, give them a token with `chartsift user token`.", err=True)


@app.command()
def change(
    name: str,
    role: Annotated[str | None, typer.Option(help=_ROLES)] = None,
    study: StudyOption = None,
    no_study: Annotated[bool, typer.Option("--no-study", help="Lift the confinement to a study.")] = False,
    disabled: Annotated[
        bool | None, typer.Option("--disable/--enable", help="Shut out, or let back in.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Change a user's access. It holds from their next request."""
    if study is not None and no_study:
        raise ChartsiftError("Give either --study or --no-study.")
    with chartsift.Workspace(workspace, store) as opened:
        user = opened.users.get(name)
        changed = opened.users.change(
            name,
            role or user.role,
            user.study if study is None and not no_study else study,
            disabled=user.disabled if disabled is None else disabled,
        )
        emit(changed, output, _show_user)


@app.command("list")
def list_users(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the users and the ids of their tokens."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.users.all(), output, _show_users)


@app.command()
def token(
    name: str,
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    days: Annotated[int | None, typer.Option(help="How long it lasts. Without it, until revoked.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Issue a token, and print it this once."""
    with chartsift.Workspace(workspace, store) as opened:
        emit(opened.users.issue_token(name, label, days), output, _show_token)


@app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(help="As `chartsift user list` shows it.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    store: StoreOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Revoke a token, and end the sessions begun with it."""
    with chartsift.Workspace(workspace, store) as opened:
        opened.users.revoke_token(token_id)
    emit({"revoked": token_id}, output, lambda _: typer.echo(f"Revoked {token_id}."))


def _show_users(users: list["User"]) -> None:
    for user in users:
        _show_user(user)
    if not users:
        typer.echo("There are no named users. Add one with `chartsift user add`.")


def _show_user(user: "User") -> None:
    facts = [user.role, user.study and f"confined to {user.study}", "disabled" if user.disabled else None]
    typer.echo(f"{user.name}: {', '.join(filter(None, facts))}")
    for own in user.tokens:
        dates = f"expires {own.expires_at or 'never'}, last used {own.last_used_at or 'never'}"
        typer.echo(f"  token {own.id}  {dates}  {own.label}".rstrip())


def _show_token(issued: "NewToken") -> None:
    typer.echo(f"Token {issued.id} for {issued.user}. It is not shown again.", err=True)
    typer.echo(issued.token)
