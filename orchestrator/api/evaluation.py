"""The steps of an evaluation, as methods. Each matches the command of the same name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

lazy import boto3

from orchestrator.api.connecting import Connecting
from orchestrator.common import files
from orchestrator.common.errors import InputError
from orchestrator.common.memory import collecting_rarely
lazy from orchestrator.account.cleanup import Cleanup, Wishes, clean_up
lazy from orchestrator.account.doctor import diagnose
lazy from orchestrator.account.run_usage import RunUsage, run_usage
lazy from orchestrator.account.setup import Setup, deploy, plan_setup
lazy from orchestrator.account.supply_checks import check_supplies
lazy from orchestrator.account.yaml_editing import write_settings
lazy from orchestrator.aws.connection import Aws
lazy from orchestrator.config.keys.history_keys import TableSettings
lazy from orchestrator.decision.findings import Findings
lazy from orchestrator.export.exporting import export_candidate
lazy from orchestrator.export.handover import Export
lazy from orchestrator.preflight.diagnosis import Diagnosis
lazy from orchestrator.records.manifest import Acceptance, Signature
lazy from orchestrator.records.results.mistake_analysis import Mistakes
lazy from orchestrator.records.results.pilots import Pilot
lazy from orchestrator.records.results.plan import Plan
lazy from orchestrator.records.results.tryouts import RowRequest, TriedRow, Tryout
lazy from orchestrator.report.formats.forms import Form, render
lazy from orchestrator.report.results.result import Result
lazy from orchestrator.runs.conclusion import compared, conclude_outdated, findings_in, write_reports
lazy from orchestrator.runs.forecast import plan_run
lazy from orchestrator.runs.pilot_import import import_pilot
lazy from orchestrator.runs.review_import import import_sheet
lazy from orchestrator.runs.status import RunStatus, live_status, recorded_status, runs_at_work, stop_run
lazy from orchestrator.runs.steps import run_evaluation
lazy from orchestrator.runs.tuning.rows_to_try import RowChoice
lazy from orchestrator.runs.tuning.run_mistakes import latest_working_run, mistakes_of
lazy from orchestrator.runs.tuning.trying import Questions, questions_for, requests_for, try_out
lazy from orchestrator.scaffold.from_history import Written
lazy from orchestrator.scaffold.initialising import initialise
lazy from orchestrator.scaffold.questions import Question
lazy from orchestrator.schedule.pipeline import Schedule
lazy from orchestrator.signing import acceptance, signatures
lazy from orchestrator.signing.briefing import Briefing, briefing_of
lazy from orchestrator.signing.signed_rows import Sampled, take_sample
lazy from orchestrator.sources.review_sheets import export_sheet, next_review
lazy from orchestrator.sources.sheet_files import require_sheet_format, sheet_bytes
lazy from orchestrator.state import access
lazy from orchestrator.workspace.outputs import ignore_in_git, require_safe_output
lazy from orchestrator.workspace.run_folder import RunFolder
lazy from orchestrator.workspace.run_options import RunOptions


class Evaluation(Connecting):
    """One evaluation.yaml and the folder around it; or a dict with the same keys, whose folder is `root`.

    AWS is reached through `session`, by default boto3's usual one, or with `sandbox` through a local stand-in.
    The configuration is read afresh by every method. A `run` argument is a run's id, any unique part of it,
    or its folder; by default the latest.
    """

    @staticmethod
    def init(
        folder: str | Path = ".",
        *,
        history: str | Path | None = None,
        replace: bool = False,
        ask: Callable[[Question], str] | None = None,
        session: boto3.Session | None = None,
        **options: str | bool | None,
    ) -> Written:
        """Write the starter, or a project fitted to `history`. Open it with `Evaluation(written.config)`.

        `options` are the command's, such as `truth="Parts"`. What they and the history leave in doubt is put to
        `ask`, which returns one of the question's `choices`. Without `ask`, an `InputError` names the option.
        """
        table = None if history is None else Path(history)
        return initialise(Path(folder), table, options, replace=replace, ask=ask, session=session)

    def sample(self, *, redraw: bool = False) -> Sampled:
        """Draw the sample and write its datasets. Signed rows are kept unless `redraw` is set."""
        with self._changing(priced=False) as workspace:
            return take_sample(workspace, redraw=redraw)

    def plan(self, *, holdout: bool = False, expect: Mapping[str, float] | None = None, offline: bool = False) -> Plan:
        """A run's calls, cost and chances. `expect` holds a good candidate's true rates, by metric."""
        workspace = self._to_be_run()
        if offline or not (workspace.config.needs_aws and (self._sandbox or workspace.config.settings.aws)):
            return plan_run(workspace, None, sandbox=self._sandbox, holdout=holdout, expect=expect)
        with self._connection(workspace) as (workspace, aws):
            return plan_run(workspace, aws, sandbox=self._sandbox, holdout=holdout, expect=expect)

    def sign(self, *, by: str) -> Signature:
        """Record who agreed to the criterion, and freeze the sample, drawing it if need be."""
        with self._changing() as workspace:
            return signatures.sign(workspace, by=by)

    def briefing(self) -> Briefing:
        """What `sign` prints: the criterion in words, its `error_rates` and the `concerns` about it."""
        with self._changing() as workspace:
            return briefing_of(workspace)

    def try_rows(
        self,
        rows: int | None = None,
        *,
        candidates: Sequence[str] = (),
        category: str | None = None,
        ids: Sequence[str] = (),
        wrong: bool = False,
        on_row: Callable[[TriedRow], object] | None = None,
    ) -> Tryout:
        """`try`: ask about five rows of the working sample, or `rows`. `on_row` gets each as soon as it is answered.

        They come from every category, or from one, from those that were `wrong` in the last run, or by their `ids`.
        """
        questions = self._questions(candidates, RowChoice(rows=rows, category=category, ids=ids, wrong=wrong))
        with self._connected_if_needed(questions.workspace) as (workspace, aws):
            return try_out(replace(questions, workspace=workspace), aws, self._progress, on_row or (lambda _: None))

    def requests(
        self,
        rows: int | None = None,
        *,
        candidates: Sequence[str] = (),
        category: str | None = None,
        ids: Sequence[str] = (),
        wrong: bool = False,
    ) -> list[RowRequest]:
        """`try --show-request`: what `try_rows` would send to each model. Nothing is sent."""
        return requests_for(self._questions(candidates, RowChoice(rows=rows, category=category, ids=ids, wrong=wrong)))

    @collecting_rarely()
    def mistakes(
        self, run: str | None = None, *, candidate: str | None = None, category: str | None = None
    ) -> Mistakes:
        """What goes wrong, by confusion and by label. By default in the latest run on the working sample."""
        folder = latest_working_run(self._reading(), candidate) if run in (None, "latest") else self.folder(run)
        return mistakes_of(folder.load(to_decide=False), candidate=candidate, category=category)

    @collecting_rarely()
    def run(
        self,
        *,
        candidates: Sequence[str] = (),
        explore: bool = False,
        holdout: bool = False,
        if_changed: bool = False,
        detach: bool = False,
        afresh: bool = False,
        all_rows: bool = False,
    ) -> Result:
        """Do everything up to the verdict, going on with an unfinished run if there is one.

        With `candidates`, only those are asked, and the verdict is theirs alone.
        """
        options = RunOptions(
            explore=explore, holdout=holdout, if_changed=if_changed, detach=detach, afresh=afresh, all_rows=all_rows
        )
        with self._connected_if_needed(self._to_be_run(candidates)) as (workspace, aws):
            return run_evaluation(workspace, aws, options, self._progress)

    def runs(self) -> list[RunStatus]:
        """Every run, oldest first, as its folder has it."""
        return [recorded_status(folder) for folder in self._reading().runs()]

    def status(self, run: str | None = None) -> RunStatus:
        """One run, with AWS's word on any job that may still be running."""
        folder = self._reading().run(run, finished=False)
        if not any(job.active for job in folder.jobs()):
            return recorded_status(folder)
        with self.connected() as (_, aws):
            return live_status(folder, aws)

    def stop(self, run: str | None = None) -> list[RunStatus]:
        """Stop a run and its jobs; by default, every run that may be at work. The next keeps what was finished."""
        known = self._reading()
        named = known.run(run, finished=False)
        if not named.manifest.account and not known.config.needs_aws:
            return [stop_run(named, None)]
        with self.connected() as (workspace, aws):
            folders = [named] if run else runs_at_work(known, aws.identity.account) or [named]
            for folder in folders:
                access.announce_stop(workspace, aws, folder)
            return [stop_run(folder, aws) for folder in folders]

    @collecting_rarely()
    def findings(self, run: str | None = None) -> Findings:
        """A finished run's verdict and figures, rebuilt from its folder."""
        return findings_in(*self._located(run))

    @collecting_rarely()
    def result(self, run: str | None = None) -> Result:
        """A finished run as `run` returned it. Nothing is written."""
        workspace, folder = self._located(run)
        findings = findings_in(workspace, folder)
        return Result(folder=folder.path, verdict=findings.verdict, findings=findings)

    @collecting_rarely()
    def report(self, run: str | None = None, *, form: Form = "html") -> str:
        """A finished run as "html", "html-no-text", "markdown", "csv" or "junit"."""
        return render(self.findings(run), form)

    @collecting_rarely()
    def rewrite_reports(self, run: str | None = None) -> Result:
        """Write a finished run's scorecard.html and decision.md again, in its folder."""
        workspace, folder = self._located(run)
        write_reports(folder, findings := findings_in(workspace, folder))
        return Result(folder=folder.path, verdict=findings.verdict, findings=findings)

    @collecting_rarely()
    def compare(self, run: str | None = None, *, against: str | None = None) -> Findings:
        """Findings whose `comparison` is against another run: by default the accepted one, else the one before."""
        workspace = self._reading()
        return compared(workspace, workspace.run(run), workspace.run(against) if against else None)

    def accept(
        self, run: str | None = None, *, by: str, candidate: str | None = None, reason: str | None = None
    ) -> Acceptance:
        """Pin a candidate, by default the recommended one, and the run that later ones are compared with.

        Anything but a final GO needs a `reason`, which later reports show.
        """
        with self._changing() as workspace:
            conclude_outdated(workspace)
            return acceptance.accept(workspace, workspace.run(run), by=by, candidate=candidate, reason=reason)

    @collecting_rarely()
    def export(self, folder: str | Path, run: str | None = None, *, candidate: str | None = None) -> Export:
        """Write the chosen candidate's request as a package for production. One without a GO must be named."""
        workspace = self._reading()
        return export_candidate(workspace, workspace.run(run), Path(folder), name=candidate, config=self.path)

    @collecting_rarely()
    def export_review(
        self,
        sheet: str | Path,
        run: str | None = None,
        *,
        name: str | None = None,
        rows: int = 100,
        source: str | None = None,
    ) -> str:
        """Write a blind sheet with every candidate's answers to about `rows` rows, as .csv, .tsv or .xlsx.

        Returns the review's name: by default "correct", or that of the next review that a judge's score needs.
        """
        path = Path(sheet)
        require_safe_output(path, self.path)
        require_sheet_format(path)
        if path.exists():
            raise InputError(f"{sheet} exists and may hold marks. Name another file, or move it first.")
        with self._changing() as workspace:
            folder = workspace.run(run)
            loaded = folder.load(to_decide=False)
            name = next_review(loaded) if name is None else name
            lines = export_sheet(loaded, folder.reviews_path, name=name, rows=rows, source=source)
            conclude_outdated(workspace)
        files.write_whole(path, sheet_bytes(lines, path))
        ignore_in_git(path, workspace.root)
        return name

    @collecting_rarely()
    def import_review(self, sheet: str | Path, *, encoding: str = "utf-8") -> Result:
        """Add a marked sheet to the run that it came from, as `human.<name>`, and decide that run again."""
        with self._changing() as workspace:
            return import_sheet(workspace, Path(sheet), encoding=encoding)

    def pilot(
        self, file: str | Path, *, run: str | None = None, encoding: str = "utf-8", sheet: str | None = None
    ) -> Pilot:
        """Test a pilot's cases or counts against a run's signed conditions, and add the result to its reports."""
        findings = self.import_pilot(file, run=run, encoding=encoding, sheet=sheet)
        assert findings.pilot
        return findings.pilot

    @collecting_rarely()
    def import_pilot(
        self, file: str | Path, *, run: str | None = None, encoding: str = "utf-8", sheet: str | None = None
    ) -> Findings:
        """The same as `pilot`, but it returns all that run's findings."""
        with self._changing(priced=False) as workspace:
            return import_pilot(workspace, TableSettings(path=str(file), encoding=encoding, sheet=sheet), run)

    def schedule(self) -> Schedule:
        """The SageMaker pipeline that re-evaluates this, to create, update, publish to, show or remove."""
        if self._sandbox:
            raise InputError("The sandbox runs no pipeline. `schedule create --dry-run` needs no account.")
        workspace = self.workspace()
        return Schedule(workspace, Aws(self._session, workspace.config.aws.region))

    def setup(self, *, kms: bool = False, consent: Callable[[Setup], bool] | None = None) -> Setup:
        """Work out the stack and the policies. If `consent` agrees, deploy it and point the configuration at it."""
        with self.connected() as (workspace, aws):
            planned = plan_setup(aws, workspace.config, kms=kms)
            if not (consent and consent(planned)):
                return planned
            done = deploy(aws, workspace.config, planned)
        wanted = bool(done.settings) and not self._sandbox and self._settings is None
        return replace(done, written=wanted and write_settings(self.path, done.settings))

    def doctor(self) -> list[Diagnosis]:
        """Every free check of the account, and of what candidates bring, against the configuration."""
        with self._connected_if_needed() as (workspace, aws):
            return [*(diagnose(aws, workspace.config) if aws else ()), *check_supplies(workspace, aws)]

    def usage(self, run: str | None = None) -> RunUsage:
        """AWS's own figures for a run, finished or not, beside its journal's."""
        known = self._reading()
        folder = known.run(run, finished=False)
        if not folder.manifest.account:
            raise InputError(f"Run {folder.id} did not use AWS, which therefore has no figures for it.")
        with self.connected() as (_, aws):
            return run_usage(Aws(aws.session, folder.manifest.region), folder, known.runs())

    def cleanup(
        self,
        *,
        state: bool = False,
        stop_jobs: bool = False,
        keep_stack: bool = False,
        consent: Callable[[Cleanup], bool] | None = None,
    ) -> Cleanup:
        """List what this evaluation created in AWS. If `consent` agrees, remove it."""
        wishes = Wishes(state=state, stop_jobs=stop_jobs, keep_stack=keep_stack)
        with self.connected() as (workspace, aws):
            return clean_up(aws, workspace, wishes, consent)

    def folder(self, run: str | None = None) -> RunFolder:
        """A finished run's folder. Given as a path, it opens without any configuration."""
        return self._located(run)[1]

    def _questions(self, candidates: Sequence[str], choice: RowChoice) -> Questions:
        workspace = self._to_be_run(candidates)
        return questions_for(workspace, self._state_connection(workspace), choice)
