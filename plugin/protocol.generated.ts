// Generated from the Rust types. To refresh: UPDATE=1 cargo test -p turnwise --test protocol

export interface Methods {
  'fleet.get': { params: GetFleet; reply: FleetView }
  'fleet.put': { params: PutMember; reply: Member }
  'fleet.remove': { params: RemoveMember; reply: null }
  'fleet.link': { params: PutLink; reply: FleetLink }
  'fleet.unlink': { params: RemoveLink; reply: null }
  'fleet.stop': { params: StopFleet; reply: FleetStopped }
  'letter.list': { params: ListLetters; reply: Array<Letter> }
  'letter.retry': { params: RetryLetter; reply: null }
  'letter.drop': { params: DropLetters; reply: number }
  'message.send': { params: SendMessage; reply: Letter }
  'run.interrupt': { params: InterruptRun; reply: Run }
  'tree.stop': { params: StopTree; reply: null }
  'recovery.list': { params: ListFailedTurns; reply: FailedTurns }
  'recovery.confirm': { params: ConfirmContinue; reply: boolean }
  'recovery.dismiss': { params: DismissFailure; reply: null }
  'run.toolCalls': { params: ListToolCalls; reply: ToolCallNews }
  'changes.files': { params: ListChanges; reply: ChangedFiles }
  'changes.patch': { params: GetPatch; reply: PatchText }
  'changes.undo': { params: UndoChanges; reply: MergedFiles }
  'changes.apply': { params: ApplyChanges; reply: MergedFiles }
  'run.forkFiles': { params: ListForkFiles; reply: MergedFiles }
  'cache.clear': { params: ClearCache; reply: number }
  'tools.list': { params: ListTools; reply: Array<Tool> }
  'tools.call': { params: CallTool; reply: JsonValue }
  'command.flow': { params: FlowCommand; reply: string }
  'skill.get': { params: GetSkill; reply: string }
  'draft.list': { params: ListDrafts; reply: Array<Entry> }
  'draft.show': { params: ShowDraft; reply: null }
  'eval.start': { params: StartEval; reply: Array<Run> }
  'eval.resume': { params: ResumeEval; reply: Array<Run> }
  'eval.stop': { params: StopEval; reply: null }
  'eval.delete': { params: DeleteEval; reply: null }
  'eval.list': { params: ListEvals; reply: Array<Eval> }
  'eval.get': { params: GetEval; reply: EvalReport }
  'eval.cases': { params: ListCases; reply: CasePage }
  'eval.trial': { params: GetTrial; reply: Trial }
  'flow.check': { params: CheckFlow; reply: Document }
  'flow.inputs': { params: ListInputs; reply: { [key in string]: JsonValue } }
  'blob.put': { params: PutBlob; reply: string }
  'blob.get': { params: GetBlob; reply: string }
  'session.list': { params: ListSessionFlows; reply: Array<SessionFlowRow> }
  'session.get': { params: GetSessionFlow; reply: SessionFlow }
  'session.save': { params: SaveSessionFlow; reply: SessionFlow }
  'session.load': { params: LoadSessionFlow; reply: SessionFlow }
  'session.start': { params: StartSessionFlow; reply: Run }
  'session.reset': { params: ResetSessionFlow; reply: SessionFlow }
  'flow.rename': { params: Rename; reply: Flow }
  'flow.excerpt': { params: CopySteps; reply: Document }
  'flow.takesSession': { params: TakesSession; reply: boolean }
  'span.read': { params: ReadSpan; reply: number }
  'run.raisedBudget': { params: ProposeBudget; reply: Budget }
  'host.hello': { params: Hello; reply: Welcome }
  'host.configure': { params: Configure; reply: null }
  'host.notice': { params: Tell; reply: null }
  'host.warn': { params: Warn; reply: null }
  'budget.check': { params: CheckBudget; reply: Allowance }
  'agent.place': { params: PlaceAgent; reply: AgentPlace }
  'status.get': { params: GetStatus; reply: Status }
  'page.seen': { params: PageSeen; reply: null }
  'import.files': { params: ImportFiles; reply: Array<Imported> }
  'library.list': { params: ListLibrary; reply: Array<Entry> }
  'library.get': { params: GetEntry; reply: EntryView }
  'library.create': { params: CreateEntry; reply: EntryView }
  'library.update': { params: UpdateEntry; reply: EntryView }
  'library.publish': { params: Publish; reply: EntryView }
  'library.delete': { params: DeleteEntry; reply: null }
  'library.export': { params: ExportEntry; reply: string }
  'library.diff': { params: Diff; reply: Array<DiffLine> }
  'library.allowSecrets': { params: AllowSecrets; reply: EntryView }
  'library.examples': { params: ListExamples; reply: Array<Example> }
  'library.addExamples': { params: AddExamples; reply: null }
  'request.admit': { params: AdmitRequest; reply: null }
  'request.news': { params: RequestNews; reply: boolean }
  'notices.list': { params: ListNotices; reply: Array<NoticeView> }
  'notices.test': { params: TestNotice; reply: null }
  'settings.check': { params: CheckSettings; reply: null }
  'queues.list': { params: ListQueues; reply: Array<FlowQueues> }
  'queues.allow': { params: AllowQueues; reply: null }
  'rows.page': { params: GetRows; reply: RowPage }
  'rows.export': { params: ExportRows; reply: string }
  'file.list': { params: ListFiles; reply: RunFiles }
  'file.read': { params: ReadFile; reply: FilePart }
  'run.start': { params: StartRuns; reply: Array<Run> }
  'run.again': { params: RunAgain; reply: Run }
  'run.fork': { params: ForkRun; reply: Run }
  'run.pause': { params: PauseRun; reply: Run }
  'run.resume': { params: ResumeRun; reply: Run }
  'run.edit': { params: EditRun; reply: Run }
  'run.inputs': { params: ListNewInputs; reply: { [key in string]: JsonValue } }
  'run.stop': { params: StopRun; reply: Run }
  'run.answer': { params: AnswerCheckpoint; reply: Run }
  'run.hide': { params: HideRuns; reply: null }
  'run.delete': { params: DeleteRuns; reply: number }
  'store.prune': { params: PruneStore; reply: Pruned }
  'run.list': { params: ListRuns; reply: Array<Run> }
  'run.get': { params: GetRun; reply: RunChanges }
  'run.data': { params: GetRunData; reply: RunData }
  'run.flow': { params: GetRunFlow; reply: Flow }
  'run.wait': { params: WaitForRun; reply: RunData }
  'batch.get': { params: GetBatch; reply: Batch }
  'visit.get': { params: GetVisit; reply: VisitData }
  'visit.lanes': { params: ListLanes; reply: Array<VisitView> }
  'visit.tail': { params: GetTail; reply: string }
  'value.show': { params: ShowValue; reply: Array<Excerpt> }
  'value.text': { params: GetValueText; reply: string }
  'schedule.describe': { params: DescribeSchedule; reply: ScheduleView }
  'trigger.list': { params: ListTriggers; reply: TriggerList }
  'trigger.get': { params: GetTrigger; reply: TriggerDetails }
  'trigger.place': { params: GetTriggerPlace; reply: Workplace }
  'run.trigger': { params: GetRunTrigger; reply: JsonValue | null }
  'trigger.enable': { params: EnableTrigger; reply: TriggerView }
  'trigger.disable': { params: DisableTrigger; reply: TriggerView }
  'trigger.fire': { params: FireTrigger; reply: Firing }
  'run.goNow': { params: GoNow; reply: Run }
  'service.call': { params: CallService; reply: JsonValue }
  'service.abort': { params: AbortService; reply: null }
  'route.handle': { params: HandleRoute; reply: RouteReply }
  'switch.run': { params: SwitchOver; reply: JsonValue }
  'switch.report': { params: GetSwitchReport; reply: SwitchReport }
  'switch.dismiss': { params: DismissSwitchReport; reply: null }
}

export interface HostMethods {
  'sessions.conversation': { params: GetConversation; reply: Conversation }
  'sessions.transcript': { params: ReadTranscript; reply: Array<TranscriptEntry> }
  'operate': { params: Operate; reply: Outcome }
  'cancel': { params: Cancel; reply: null }
  'work.windDown': { params: WindDown; reply: null }
  'sessions.open': { params: OpenSession; reply: string }
  'sessions.fork': { params: ForkSession; reply: string }
  'sessions.release': { params: ReleaseSessions; reply: null }
  'sessions.describe': { params: DescribeSessions; reply: Array<SessionInfo> }
  'sessions.stop': { params: StopSessions; reply: null }
  'defaults.get': { params: GetDefaults; reply: Defaults }
  'models.inherited': { params: GetInheritedModels; reply: string }
  'tools.describe': { params: DescribeTools; reply: string }
  'sandbox.confine': { params: Confine; reply: Array<string> }
  'ticket.comment': { params: CommentOnTicket; reply: null }
  'catalog.get': { params: GetCatalog; reply: JsonValue }
}

/**
 * The caller's signal fired: stop the run that the call, or the tool, is waiting for.
 */
export type AbortService = { token: string, };

export type Activity = "running" | "idle" | "offline";

/**
 * Puts these examples into the library, never over a flow that is there.
 */
export type AddExamples = { ids: Array<string>, };

/**
 * Answered when the request may go.
 */
export type AdmitRequest = { 
/**
 * Of this one request.
 */
id: string, op: string, 
/**
 * `provider/model`.
 */
model: string, crowd: Crowd, 
/**
 * The size of a bare model call. An agent's instructions and tools make each of its requests large.
 */
bytes?: number, };

/**
 * Gives a task to a fresh subagent.
 */
export type Agent = { text?: string, 
/**
 * A file beside the flow that holds the text.
 */
text_file?: string, model?: string, effort?: string, max_tokens?: number, persona?: string, 
/**
 * The tools it may use. An empty list makes it a plain model call.
 */
tools?: Array<string>, 
/**
 * By default `full`.
 */
context?: Context, 
/**
 * The folder that it works in, relative to the run's. It may write only where the run may.
 */
cwd?: string, 
/**
 * Gives it a copy of the workspace to work in.
 */
isolate?: Isolation, 
/**
 * Its name in the agent tree.
 */
label?: string, 
/**
 * A JSON Schema that the reply must meet; the value becomes `data`.
 */
schema?: JsonValue, 
/**
 * How often a reply that misses the schema is sent back.
 */
repairs?: number, 
/**
 * Pass only if the reply ends with `REVIEW_VERDICT: {"ok": true}`.
 */
verdict?: boolean, 
/**
 * The kanban ticket whose previous review is carried forward.
 */
ticket?: string, };

export type AgentPlace = { policy: Policy, 
/**
 * If not, it works under a hidden anchor.
 */
underParent: boolean, };

/**
 * A person lets a flow use these queues too, also in a sandbox, until its steps or files change. No tool leads here.
 */
export type AllowQueues = { key: string, queues: Array<string>, };

/**
 * A person lets a version that an agent wrote read secrets. Refused with `conflict` if it changed meanwhile.
 */
export type AllowSecrets = { id: string, version: string, revision?: number, 
/**
 * For a flow in that workspace's `.turnwise/` folder.
 */
cwd?: string, };

/**
 * The answer to `budget.check`.
 */
export type Allowance = "go" | "wait" | "stop";

/**
 * The same answer a second time changes nothing; a different one is refused with `already-answered`.
 */
export type AnswerCheckpoint = { id: string, visit: number, approve: boolean, values?: { [key in string]: JsonValue }, };

/**
 * Merges what isolated work has changed into the workspace, or commits it to a new branch.
 */
export type Apply = { 
/**
 * An expression that gives a result with `changes`, or a list of them. Failed items are skipped.
 */
changes?: string, 
/**
 * Commit only these changes to this new branch, on top of HEAD, and leave the files as they are.
 */
branch?: string, 
/**
 * The message of that commit.
 */
message?: string, };

/**
 * Merges into the workspace what one isolated agent, lane, item or run has changed. A conflict changes nothing.
 */
export type ApplyChanges = { id: string, step?: string, visit?: number, preview?: boolean, };

/**
 * A bare model call: no session, no tools.
 */
export type AskModel = { 
/**
 * The session whose model is inherited.
 */
like?: string, choice: ModelChoice, system?: string, 
/**
 * The user's and the model's messages in turn, beginning and ending with the user's.
 */
messages: Array<string>, maxTokens?: number, terms: Terms, };

export type Attachment = string | { name: string, blob: string, } | { name: string, held: JsonValue, };

export type Attempt = { error: Fault, model?: string, endedAt: number, };

/**
 * The runs of one start that made several, or that carried a key.
 */
export type Batch = { id: string, 
/**
 * How many runs it began with.
 */
size: number, 
/**
 * For all its runs together. What they spend is counted only if it has a limit.
 */
budget: Budget, tokens: number, cost: number, 
/**
 * The time in which any of its runs was running, up to `countedUntil`.
 */
workedMs: number, countedUntil: number, };

/**
 * Steps that run as one step. They see the values of the steps around them.
 */
export type Block = { 
/**
 * Where it starts. By default, the first step.
 */
start?: Targets, steps?: { [key in string]: Step }, };

/**
 * A terminal's engine that has borrowed this DSH.
 */
export type Borrower = { id: string, 
/**
 * The terminal's environment without its credentials, for the commands of its agents.
 */
variables: { [key in string]: string }, };

export type Branch = { if?: Condition, };

/**
 * What a run may spend before it pauses.
 */
export type Budget = { tokens?: number, 
/**
 * In the currency of the prices in the settings.
 */
cost?: number, 
/**
 * Working time: pauses and waits for a person do not count.
 */
time?: Span, };

/**
 * Whether a success is reused across runs, and what it depends on.
 */
export type Cache = boolean | CacheRules;

export type CacheRules = { 
/**
 * Globs for the files that it depends on. By default a command or an agent with tools depends on all.
 */
files?: Array<string>, 
/**
 * How old a result may be.
 */
ttl?: Templated<Span>, };

export type CacheState = "looking" | "unsure" | "miss" | "hit" | "stored" | "notStored" | "inside";

/**
 * What a visit has had to do with the cache.
 */
export type CacheUse = { state: CacheState, 
/**
 * Why its result is not stored.
 */
why?: Fault, 
/**
 * For a `fanout` or an `each`: how many of its lanes are not stored. `why` is that of the first.
 */
lanesNotStored?: number, 
/**
 * For a hit: the run that made the result, and when.
 */
run?: string, madeAt?: number, };

/**
 * How a run uses the cache, beyond what its flow says.
 */
export type Caching = { 
/**
 * It reuses nothing. What it makes is still stored.
 */
off: boolean, 
/**
 * Every `agent`, lane and judge with `aside` is cached, as if it said `cache: true`.
 */
models: boolean, 
/**
 * Runs share results only if they have the same sample.
 */
sample?: string, };

/**
 * Runs a library flow.
 */
export type Call = { 
/**
 * `id`, `id@1.2.0` or `id@latest`.
 */
flow?: string, 
/**
 * Written like a transform's `mappings`. Without it, this run's inputs are passed on.
 */
inputs?: { [key in string]: JsonValue }, 
/**
 * Gives the called flow a copy of the workspace to work in.
 */
isolate?: Isolation, };

/**
 * A method of `ctx.get('pipeline')`. A fault rejects.
 */
export type CallService = { method: string, 
/**
 * Its arguments in order, without `opts`.
 */
args: Array<JsonValue>, caller?: string, 
/**
 * Names this call for `service.abort`.
 */
token?: string, };

/**
 * The answer is the tool's result. A fault is thrown to the model with its message.
 */
export type CallTool = { name: string, args: JsonValue, caller?: string, 
/**
 * Its work is over when its turn is, so no letter is to wake it later.
 */
isSubagent?: boolean, 
/**
 * Names this call for `service.abort`.
 */
token?: string, };

export type Cancel = { id: string, };

export type CarriedFile = string | FileDetails;

export type CaseCell = { 
/**
 * One of each for each repeat.
 */
runs: Array<string>, grades: Array<Grade>, 
/**
 * The first that did not pass, or else the first.
 */
shown: Trial, };

export type CaseFilter = "all" | "differing" | "missed";

export type CasePage = { 
/**
 * Of the cases that the filter lets through.
 */
total: number, cases: Array<CaseRow>, };

export type CaseRow = { row: number, 
/**
 * The beginning of each of its inputs.
 */
inputs: string, 
/**
 * One for each variant.
 */
cells: Array<CaseCell>, };

export type CatalogKind = "models" | "commands" | "skills" | "files";

export type Change = "same" | "added" | "removed";

export type ChangedFiles = { files: Array<FileChange>, 
/**
 * Anything at all was recorded.
 */
tracked: boolean, 
/**
 * Other work changed the folder at the same time, and its changes are among these.
 */
together: boolean, 
/**
 * They have been taken back.
 */
undone: boolean, 
/**
 * They were made in a copy of the workspace.
 */
isolated: boolean, 
/**
 * They were made in a copy, and a person has applied them.
 */
applied: boolean, 
/**
 * Why the changes of some step could not be recorded.
 */
untracked?: Fault, };

/**
 * May this operation make another request, to this `provider/model`?
 */
export type CheckBudget = { op: string, model: string, 
/**
 * The operation of each request that was let through and has not ended.
 */
underWay: Array<string>, };

/**
 * Converts and validates. Stores nothing.
 */
export type CheckFlow = { source: Source, 
/**
 * The text that a `{flow}` was edited from. Where that has its steps as a list, so has the answer.
 */
like?: string, };

/**
 * Refuses settings whose channel, peak hours or holidays cannot be read.
 */
export type CheckSettings = { settings: Settings, };

/**
 * Waits for a person.
 */
export type Checkpoint = { note?: string, 
/**
 * Upstream output to show, such as `{last.text}`.
 */
show?: string, 
/**
 * Changes to show: `true` for all that the run has made so far, or an expression as in an `apply`.
 */
diff?: CheckpointDiff, 
/**
 * A JSON Schema for each field to ask for.
 */
form?: { [key in string]: JsonValue }, };

export type CheckpointDiff = boolean | string;

/**
 * Deletes every stored result, and answers how many there were.
 */
export type ClearCache = Record<symbol, never>;

export type Closing = { 
/**
 * `done`, `error` or `stopped`.
 */
state: RunState, reason?: Fault, culprit?: number, };

/**
 * How many lanes or items must succeed.
 */
export type Collect = "all" | "settled" | "first" | number;

/**
 * Runs a DSH slash command.
 */
export type Command = { command?: string, };

/**
 * Through the kanban service, under either naming.
 */
export type CommentOnTicket = { id: string, text: string, };

export type Comparison = { 
/**
 * The index of the other variant.
 */
with: number, 
/**
 * On how many cases this one did better, and worse.
 */
better: number, worse: number, 
/**
 * How likely so uneven a split is by chance, allowing for the number of variants.
 */
p: number, significant: boolean, summary: Words, };

export type Condition = { negate?: boolean, 
/**
 * Take the test's text as written, and fill no placeholders in it.
 */
literal?: boolean, 
/**
 * The step whose output is read. By default, `last`.
 */
of?: string, 
/**
 * For `judge`: ask in a bare model call on that output, and leave the conversation alone.
 */
aside?: boolean, 
/**
 * For `judge`: give the statement and the reply as the step's `text`, for the conditions that follow to read.
 */
as_output?: boolean, 
/**
 * For `judge`: the model to ask.
 */
model?: string, } & ({ "always": boolean } | { "regex": string } | { "contains": string } | { "marker": string } | { "tool_failed": boolean } | { "last_failed": boolean } | { "judge": string } | { "expr": string });

/**
 * Sent again whenever any of it changes.
 */
export type Configure = { settings: Settings, 
/**
 * The user's language preference, if one is saved.
 */
language?: string, 
/**
 * Where DSH serves its page, if it does.
 */
address?: string, 
/**
 * Those of the five replaced plugins that are enabled.
 */
rivals: Array<Rival>, 
/**
 * Features that this DSH cannot offer.
 */
unavailable: Array<Unavailable>, };

/**
 * Wrap a command so that it runs under the policy and may also write to `scratch`. Fails with
 * `sandbox-unavailable`. Never asked for full access.
 */
export type Confine = { argv: Array<string>, policy: Policy, scratch: string, 
/**
 * Files and folders that the sandbox must not hide.
 */
readable: Array<string>, };

/**
 * Continues now. Answers false, and sends nothing, if that failure is no longer current.
 */
export type ConfirmContinue = { session: string, seq: number, };

export type Context = "lean" | "full";

/**
 * What a person has said in a session.
 */
export type Conversation = { turns: Array<PersonsTurn>, 
/**
 * The names of the slash commands.
 */
commands: Array<string>, };

export type CopySetup = { 
/**
 * A shell command that runs once in each copy, such as `npm ci`.
 */
setup?: string, };

/**
 * These steps as a flow of their own, with the links between them and the inputs that they read.
 */
export type CopySteps = { source: Source, steps: Array<string>, };

/**
 * Makes draft 0.1.0. A faulty flow is kept.
 */
export type CreateEntry = { 
/**
 * By default, made from the name.
 */
id?: string, name: string, description?: string, kind?: EntryKind, tags?: Array<string>, source?: Source, };

/**
 * The visits of one step that work side by side: lanes, items, or the runs of a batch.
 */
export type Crowd = { name: string, size: number, };

export type Defaults = { cwd: string, policy: Policy, model?: string, };

/**
 * Deletes the flow, or one draft of it. Refused, by name, if another flow calls it.
 */
export type DeleteEntry = { id: string, version?: string, };

/**
 * Deletes it with its runs.
 */
export type DeleteEval = { id: string, };

/**
 * Deletes these runs, stopping them first, and all finished runs in these states. Answers how many.
 */
export type DeleteRuns = { ids?: Array<string>, states?: Array<RunState>, };

/**
 * Put letters, in order, into any session or subagent, waking it if it is cold and paying for no turn in any other.
 * Answered once each is in its log on disk, or out of its inbox.
 */
export type Deliver = { to: string, delivery: Delivery, letters: Array<Envelope>, 
/**
 * They may have been handed over before: look in the log and the inbox first.
 */
recheck: boolean, };

export type Delivery = "queue" | "steer";

/**
 * Stores nothing. Refused if the schedule or the zone is wrong.
 */
export type DescribeSchedule = { on: On, };

/**
 * Wakes nobody. Unknown ids are left out of the answer.
 */
export type DescribeSessions = { ids: Array<string>, };

/**
 * Answered with a text that names DSH's version and the preset of an agent in that session. Wakes nobody.
 */
export type DescribeTools = { session?: string, };

export type Diff = { id: string, from: string, to: string, };

export type DiffLine = { change: Change, text: string, };

/**
 * Runs that are under way go on, and those that wait for their turn are paused.
 */
export type DisableTrigger = { id: string, };

/**
 * Hides this failure in every tab, and calls off its countdown.
 */
export type DismissFailure = { session: string, seq: number, };

export type DismissSwitchReport = Record<symbol, never>;

/**
 * A flow in both forms, with what is wrong with it.
 */
export type Document = { text: string, 
/**
 * Absent when the text cannot be read as a flow.
 */
flow?: Flow, problems: Array<Problem>, 
/**
 * Its `{{variables}}`.
 */
variables: Array<string>, };

/**
 * Answers how many were still waiting.
 */
export type DropLetters = { ids: Array<string>, 
/**
 * As part of a Stop. A run that is resumed then posts its letters again.
 */
stopped?: boolean, };

/**
 * Runs a step, or several, for each item of a list.
 */
export type Each = { 
/**
 * An expression that gives the list.
 */
items?: string, do?: Step, concurrency?: Templated<number>, collect?: Collect, 
/**
 * Gives each item a copy of the workspace to work in.
 */
isolate?: Isolation, };

/**
 * Has a run or a sub-run take an edited flow with no pause. Steps under way finish as they began, and leave by the
 * new links. If the run is `done` by then, it goes on with the steps that were added at its end. The answer is the
 * outermost run.
 */
export type EditRun = { id: string, 
/**
 * By default, the flow of the run's session as it is now.
 */
target?: Target, 
/**
 * Those that the edited flow newly takes.
 */
inputs?: { [key in string]: JsonValue }, 
/**
 * As for `run.resume`.
 */
local?: boolean, };

/**
 * What the model is to have answered to the visit whose messages have ids that begin with `idPrefix`.
 */
export type EditedAnswer = { idPrefix: string, text: string, };

/**
 * Fixes a copy of the flow's plan, with the folder, policy and budget that a run would get now. No tool leads here.
 */
export type EnableTrigger = { 
/**
 * `id`, `id@1.2.0` or `id@latest`.
 */
id: string, cwd?: string, inputs?: { [key in string]: JsonValue }, 
/**
 * For each run. Its fields replace the flow's own.
 */
budget?: Budget, 
/**
 * Limits of the flow's own budget that do not hold for its runs.
 */
lift?: Array<Limit>, 
/**
 * As for `run.start`.
 */
local?: boolean, 
/**
 * That of the entry which the person has seen. If it has changed since, this is refused with `conflict`.
 */
revision?: number, };

export type End = "completed" | "maxTokens" | "error" | "stopped" | "cancelled" | "interrupted";

/**
 * A field of a flow whose step runs when the run is otherwise over. They are listed in the order in which they run.
 */
export type Ending = "on_failure" | "finally";

export type Entry = { id: string, name: string, description: string, kind: EntryKind, tags: Array<string>, 
/**
 * The highest version, draft or not.
 */
latest: string, 
/**
 * The highest published version.
 */
published?: string, 
/**
 * Of the latest version.
 */
steps: number, 
/**
 * The path of a flow in the workspace's `.turnwise/` folder. It has no versions and is edited on disk.
 */
file?: string, builtin: boolean, createdAt: number, updatedAt: number, };

export type EntryKind = "atomic" | "combined";

export type EntryView = { entry: Entry, 
/**
 * Highest first.
 */
versions: Array<Version>, 
/**
 * The version that `document` is.
 */
version: string, document: Document, 
/**
 * The names of the secrets that it reads.
 */
secrets: Array<string>, 
/**
 * It gets no secrets until a person allows them: an agent wrote this version, or it is a workspace's file.
 */
untrusted: boolean, 
/**
 * Grows with each change to the entry.
 */
revision: number, };

export type Envelope = { id: string, kind: LetterKind, from?: string, 
/**
 * One text block each.
 */
blocks: Array<string>, };

export type Eval = { id: string, flow: FlowLabel, table: string, grading: Grading, cases: number, repeat: number, variants: Array<Variant>, 
/**
 * Each run works in a copy of the workspace.
 */
isolated: boolean, createdAt: number, };

export type EvalCase = { 
/**
 * Its row or line in the file.
 */
row: number, inputs: { [key in string]: JsonValue }, };

export type EvalReport = { eval: Eval, 
/**
 * One for each of its variants.
 */
scores: Array<Score>, 
/**
 * The rows of the cases on which the variants differ.
 */
differing: Array<number>, 
/**
 * The first run that failed, the first whose expression raised an error, and the first with no verdict.
 */
troubles: Array<Trial>, 
/**
 * How many of its runs are queued, running or waiting.
 */
atWork: number, 
/**
 * The first run that a resume would take up.
 */
held?: Run, 
/**
 * The first run that waits for a person.
 */
asking?: Run, };

export type Example = { 
/**
 * The id that it gets in the library.
 */
id: string, name: string, description: string, text: string, 
/**
 * The ids of the examples that it calls.
 */
needs: Array<string>, };

export type Excerpt = { field?: string, 
/**
 * The first of its `parts`.
 */
text: string, parts: number, 
/**
 * It is a string, shown as it is, and not as JSON.
 */
isText: boolean, 
/**
 * It is a list of records, which `rows.page` gives as a table.
 */
isTable?: boolean, };

/**
 * Runs a shell command or a program.
 */
export type Exec = { command?: string, 
/**
 * What runs the command, such as `python3`. By default, what its shebang names, or else bash.
 */
shell?: string, 
/**
 * A list of arguments, or one placeholder that gives the list.
 */
argv?: JsonValue, cwd?: string, env?: { [key in string]: JsonValue }, 
/**
 * Variables to pass on although their names mark them as credentials. They count as secrets.
 */
inherit?: Array<string>, stdin?: string, 
/**
 * The encoding of what it prints, such as `gbk`. By default, UTF-8.
 */
encoding?: string, 
/**
 * A JSON Schema that what it prints must meet; the value becomes `data`.
 */
schema?: JsonValue, 
/**
 * Succeed whatever the exit code. A time-out, or a command that cannot start, still fails.
 */
any_status?: boolean, 
/**
 * The queue whose workers run it. If blank, it runs on this machine whatever `defaults` says.
 */
runs_on?: string, };

/**
 * A version as the text of a file, with the flow's name, description, tags and uploaded attachments.
 */
export type ExportEntry = { id: string, 
/**
 * As for `library.get`.
 */
version?: string, cwd?: string, };

/**
 * Answers with the file in base64.
 */
export type ExportRows = { rows: Rows, format: TableFile, };

/**
 * Ends the run as `error`.
 */
export type Fail = { message?: string, };

/**
 * A session whose last turn failed.
 */
export type FailedTurn = { session: string, title?: string, 
/**
 * The position of the turn's end in the session's log.
 */
seq: number, error: Fault, at: number, 
/**
 * Continues in a row so far.
 */
tries: number, 
/**
 * When it will be continued.
 */
continueAt?: number, 
/**
 * Why it will not be. Exactly then, a person is asked.
 */
halted?: Halt, 
/**
 * The model that the continue goes to, if that is not the session's own.
 */
fallback?: string, };

export type FailedTurns = { 
/**
 * Of idle sessions, oldest first, without the dismissed ones.
 */
turns: Array<FailedTurn>, 
/**
 * The message that continues one.
 */
text: string, };

export type Failure = { 
/**
 * The provider's code as DSH gives it (`RATE_LIMIT`), or one of ours (`no-session`).
 */
code: string, status?: number, retryAfterMs?: number, 
/**
 * In English.
 */
message: string, 
/**
 * In Chinese. Text that is not ours has none, and nor has what version 0.1 stored.
 */
messageZh?: string, };

/**
 * Gives one prompt to several subagents.
 */
export type Fanout = { text?: string, 
/**
 * A file beside the flow that holds the text.
 */
text_file?: string, lanes?: Lanes, 
/**
 * By default `full`.
 */
context?: Context, concurrency?: Templated<number>, collect?: Collect, 
/**
 * Gives each lane a copy of the workspace to work in.
 */
isolate?: Isolation, };

/**
 * Anything that went wrong, as users see it: a stable code (listed in docs/errors.md) and a sentence.
 */
export type Fault = { code: string, 
/**
 * In English.
 */
message: string, 
/**
 * In Chinese. Text that is not ours has none, and nor has what version 0.1 stored.
 */
messageZh?: string, };

/**
 * Makes an HTTP request.
 */
export type Fetch = { url?: string, method?: string, headers?: { [key in string]: JsonValue }, 
/**
 * Text, or any other value to send as JSON.
 */
body?: JsonValue, 
/**
 * A file to write the reply to, in place of reading it as text.
 */
save_to?: string, 
/**
 * The encoding of the reply, such as `gbk`. By default, the one that it states, or else UTF-8.
 */
encoding?: string, 
/**
 * Succeed whatever the HTTP status. A request that gets no answer still fails.
 */
any_status?: boolean, };

/**
 * A file that was moved is two of these.
 */
export type FileChange = { path: string, kind: FileChangeKind, 
/**
 * Lines.
 */
added: number, removed: number, binary: boolean, };

export type FileChangeKind = "added" | "modified" | "deleted";

/**
 * A file that can be run, or that is not text.
 */
export type FileDetails = { text?: string, base64?: string, executable?: boolean, };

export type FilePart = { 
/**
 * In base64.
 */
data: string, 
/**
 * The offset of the next part. Absent at the end.
 */
next?: number, };

/**
 * A request cannot name a file by its path, so only a run's own files can be read.
 */
export type FileSource = { "is": "written", run: string, visit: number, } | { "is": "scratch", run: string, name: string, };

/**
 * Sets an armed flow off now.
 */
export type FireTrigger = { id: string, 
/**
 * Fields of `trigger`, such as `body` or `path`.
 */
trigger?: { [key in string]: JsonValue }, };

/**
 * One event, which has started a run or was skipped.
 */
export type Firing = { kind: TriggerKind, 
/**
 * When it was due.
 */
time: number, 
/**
 * For several times of a schedule that were missed together: the last of them.
 */
until?: number, path?: string, run?: string, 
/**
 * How that run stands now. Absent once it has been deleted.
 */
state?: RunState, 
/**
 * Why it started no run.
 */
skipped?: Fault, };

/**
 * The named sessions of one workspace.
 */
export type Fleet = { members: Array<Member>, links: Array<FleetLink>, };

export type FleetLink = { id: string, from: string, to: string, kind: LinkKind, };

export type FleetStopped = { paused: number, dropped: number, };

export type FleetView = { workspace: string, fleet: Fleet, 
/**
 * Of the members that DSH knows.
 */
sessions: Array<SessionInfo>, 
/**
 * Every pending and dead letter sent from this workspace, and the latest others; oldest first.
 */
letters: Array<Letter>, };

/**
 * A graph of steps.
 */
export type Flow = { name?: string, description?: string, 
/**
 * For finding it in the library.
 */
tags?: Array<string>, 
/**
 * A JSON Schema for each input. One with a `default`, or with `required: false`, is optional.
 */
inputs?: { [key in string]: JsonValue }, on?: On, 
/**
 * Where a run starts. By default, the first step.
 */
start?: Targets, 
/**
 * How many steps work at once.
 */
concurrency?: Templated<number>, 
/**
 * The most visits that one run may make.
 */
max_steps?: number, 
/**
 * The most times that one step may call a model in one run.
 */
max_turns?: number, budget?: Budget, queue?: Queue, 
/**
 * Where to tell a person when a run needs one, pauses or fails.
 */
notify?: Notify, 
/**
 * When model steps may start: `off-peak`, or hours such as `Mon-Fri 22:00-06:00 Asia/Shanghai`.
 */
window?: string, defaults?: StepDefaults, 
/**
 * Gives the run a copy of the workspace to work in.
 */
isolate?: Isolation, 
/**
 * Files and folders beside the flow that its scripts need.
 */
include?: Array<string>, steps?: { [key in string]: Step }, 
/**
 * What runs when the run has failed. It reads the failure as `error`.
 */
on_failure?: Step, 
/**
 * What runs last, when the run is done, has failed or was stopped.
 */
finally?: Step, 
/**
 * The attachments that were uploaded in the editor, in base64 by their SHA-256. An export writes this.
 */
uploads?: { [key in string]: string }, 
/**
 * The files that it carries, by path. They are gathered when the flow is read from a folder.
 */
files?: { [key in string]: CarriedFile }, };

/**
 * `/flow <name> key=value`, or `/flow save <name>`. The answer is the text to show.
 */
export type FlowCommand = { session: string, 
/**
 * What follows `/flow`.
 */
line: string, };

export type FlowLabel = { 
/**
 * Absent for a file or a session's own flow.
 */
id?: string, version?: string, name: string, };

export type FlowQueues = { name: string, 
/**
 * The flow, for a person to read.
 */
text: string, 
/**
 * Stands for exactly these steps and files.
 */
key: string, 
/**
 * The queues that it names.
 */
named: Array<string>, 
/**
 * Each `runs_on` that has a placeholder, as it is written.
 */
computed: Array<string>, allowed: Array<string>, };

/**
 * What a fork does about the files that its redone steps have changed.
 */
export type ForkFiles = "restore" | "keep";

/**
 * A new run that keeps a past run's results up to a step. Only that step and what lies downstream run.
 */
export type ForkRun = { id: string, step: string, 
/**
 * Which visit of that step. By default, the last.
 */
visit?: number, 
/**
 * The edited flow. By default, the one that the run had.
 */
target?: Target, 
/**
 * Those that the edited flow newly takes.
 */
inputs?: { [key in string]: JsonValue }, 
/**
 * Take this as the step's output, and run only what follows it.
 */
output?: JsonValue, 
/**
 * By default, as the past run.
 */
caching?: Caching, 
/**
 * Run this one step alone.
 */
only?: boolean, 
/**
 * Needed if the steps that are done again have changed files.
 */
files?: ForkFiles, 
/**
 * As for `run.again`.
 */
local?: boolean, };

/**
 * Make a session like `open`, which begins as a copy of another.
 */
export type ForkSession = { open: OpenSession, of: string, 
/**
 * The turns that began later are left out.
 */
until: number, 
/**
 * So are those of the visits whose messages have ids that begin with one of these.
 */
dropped: Array<string>, edit?: EditedAnswer, };

/**
 * How a file is read or written.
 */
export type Format = "text" | "json" | "yaml" | "csv" | "tsv" | "jsonl" | "xlsx";

export type GetBatch = { id: string, };

/**
 * Answers in base64.
 */
export type GetBlob = { blob: string, };

/**
 * One of DSH's own lists, as DSH gives it.
 */
export type GetCatalog = { of: CatalogKind, session?: string, query?: string, };

export type GetConversation = { session: string, };

/**
 * What a run with no calling session gets.
 */
export type GetDefaults = { 
/**
 * If absent, DSH's own choice.
 */
cwd?: string, };

export type GetEntry = { id: string, 
/**
 * By default, the highest, draft or not. `latest` is the one that a run would take.
 */
version?: string, cwd?: string, };

export type GetEval = { id: string, };

/**
 * Here and below, `session` picks the fleet: that of its workspace.
 */
export type GetFleet = { session: string, };

/**
 * Answered with a text that names DSH's default model and the session's own, with their efforts. Wakes nobody.
 */
export type GetInheritedModels = { session?: string, };

/**
 * The patch of what `changes.files` lists.
 */
export type GetPatch = { id: string, step?: string, visit?: number, 
/**
 * Only this file's.
 */
path?: string, 
/**
 * In bytes. By default and at most, 16 MiB.
 */
limit?: number, };

export type GetRows = { rows: Rows, offset: number, 
/**
 * At most 200.
 */
limit: number, };

/**
 * When watched, each later answer holds only the visits that changed.
 */
export type GetRun = { 
/**
 * Here and wherever a run is named, a unique beginning of its id will do.
 */
id: string, 
/**
 * The `revision` of an earlier answer.
 */
since?: number, };

export type GetRunData = { id: string, };

/**
 * The flow as the run has it.
 */
export type GetRunFlow = { id: string, 
/**
 * As it was before an edit, counting from 0. By default, the latest.
 */
revision?: number, };

/**
 * What the run's steps read as `trigger`.
 */
export type GetRunTrigger = { id: string, };

export type GetSessionFlow = { session: string, };

/**
 * The text of the skill that teaches an agent to write flows.
 */
export type GetSkill = Record<symbol, never>;

export type GetStatus = Record<symbol, never>;

export type GetSwitchReport = Record<symbol, never>;

/**
 * The latest output of a command that is still running.
 */
export type GetTail = { id: string, visit: number, };

export type GetTrial = { run: string, };

export type GetTrigger = { id: string, 
/**
 * How many firings to give. 100 by default.
 */
limit?: number, };

/**
 * The folder and the policy that enabling a flow here would fix.
 */
export type GetTriggerPlace = { cwd?: string, };

/**
 * More of an excerpt.
 */
export type GetValueText = { field?: string, 
/**
 * From 0. If absent, the whole text.
 */
part?: number, id: string, 
/**
 * If absent, the run's own value.
 */
visit?: number, of: Side, };

export type GetVisit = { id: string, visit: number, };

/**
 * From now on the run, with all that it calls, waits for no `window`. It does not resume one that is paused.
 */
export type GoNow = { id: string, 
/**
 * Nor do the other runs of its batch.
 */
batch?: boolean, };

export type GoalState = "active" | "blocked" | "stopped";

export type Grade = "passed" | "wrong" | "failed" | "raised" | "unjudged" | "unfinished";

/**
 * An answer passes if it meets all that is given.
 */
export type Grading = { 
/**
 * An expression over `input` and `output`.
 */
expect?: string, 
/**
 * A statement about the output, for a model to answer with YES or NO.
 */
judge?: string, 
/**
 * By default, DSH's default model when the eval starts.
 */
judgeModel?: string, };

export type Halt = "off" | "badKey" | "noBalance" | "invalidRequest" | "local" | "contextFull" | "usedUp";

/**
 * A request under `/flow-queue/api` or `/pipeline-api` that has passed DSH's login.
 */
export type HandleRoute = { method: string, 
/**
 * The path and the query.
 */
url: string, body: string, };

export type HeaderRow = number | boolean;

/**
 * The host half's first request. It makes this link the engine's way to DSH.
 */
export type Hello = { profile: string, profileDir: string, dshHome: string, configuration: Configure, };

/**
 * Takes finished runs out of the dock. They stay in the history.
 */
export type HideRuns = { ids: Array<string>, };

/**
 * A session's finished turns, and what they have left.
 */
export type History = { turns: Array<PastTurn>, unfinished: Array<Unfinished>, 
/**
 * The session has no turn, and nothing at work that will give it one.
 */
idle: boolean, 
/**
 * When the last turn that is not foreign ended, or when the session was stopped after that.
 */
endedAt: number, };

/**
 * What a `waiting` visit waits for. Absent when that is its lanes or its sub-run.
 */
export type Hold = { "for": "checkpoint" } | { "for": "person", session: string, asked: string | null, } | { "for": "session" } | { "for": "reply" } | { "for": "retry", at: number, } | { "for": "sleep", until: number, } | { "for": "window", since: number, until: number, } | { "for": "capacity" };

export type ImportFile = { name: string, text: string, };

/**
 * Brings flow files, flow-queue's packages and graphs, and dsh-pipeline's files into the library. Each file comes
 * in whole or not at all, and a second time changes nothing.
 */
export type ImportFiles = { files: Array<ImportFile>, };

export type ImportStatus = "created" | "updated" | "unchanged";

export type Imported = { file: string, 
/**
 * Why it did not come in.
 */
refused?: Fault, items: Array<ImportedItem>, };

export type ImportedItem = { what: ItemKind, id: string, name: string, status: ImportStatus, note?: Words, problems: Array<Problem>, };

/**
 * A copy of the workspace.
 */
export type InCopy = { root: string, 
/**
 * The user's own folder, also if this is a copy of a copy.
 */
of: string, 
/**
 * What Git in the copy reads elsewhere, which a sandbox must not hide.
 */
borrowed: Array<string>, };

/**
 * The run's inputs, or some of them.
 */
export type Input = { keys?: Array<string>, };

/**
 * Pauses a run, and ends its commands and turns instead of letting them finish.
 */
export type InterruptRun = { id: string, };

/**
 * Whether the work is done in a copy of the workspace, and how that copy is prepared.
 */
export type Isolation = boolean | CopySetup;

export type ItemKind = "flow" | "sessionFlow" | "fleet" | "letters" | "runs" | "settings";

/**
 * The latest try of an `exec` with `runs_on`.
 */
export type Job = { id: string, queue: string, status: JobStatus, 
/**
 * The worker that has it, or had it.
 */
worker?: string, };

/**
 * What was last heard of a job.
 */
export type JobStatus = { "is": "sending" } | { "is": "queued" } | { "is": "noWorker" } | { "is": "working", worker: string, } | { "is": "unreachable", fault: Fault, } | { "is": "cancelled" } | { "is": "unmerged", worker: string, finished: boolean, } | { "is": "ended" };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type Lane = { label?: string, 
/**
 * Its own prompt, in place of the fan-out's.
 */
text?: string, 
/**
 * A file beside the flow that holds the text.
 */
text_file?: string, model?: string, effort?: string, };

export type LaneCount = { total: number, done: number, failed: number, };

export type Lanes = number | Array<Lane>;

export type Letter = { 
/**
 * Also the id of the message in the recipient's log.
 */
id: string, kind: LetterKind, state: LetterState, from?: string, to: string, text: string, delivery: Delivery, 
/**
 * The workspace of a `send`, or the root of the agent tree for the other kinds.
 */
scope: string, run?: string, 
/**
 * Its place in a chain of messages, each set off by the one before.
 */
hops: number, 
/**
 * Failed tries.
 */
attempts: number, error?: Fault, createdAt: number, nextAt?: number, endedAt?: number, 
/**
 * A Stop has dropped it. If its run is resumed, it is posted again.
 */
stopped?: boolean, };

export type LetterKind = "send" | "message" | "notice";

export type LetterState = "pending" | "delivered" | "dead" | "failed" | "dropped";

export type Limit = "tokens" | "cost" | "time";

export type LinkKind = "send" | "wait" | "note";

export type ListCases = { id: string, only: CaseFilter, offset: number, 
/**
 * At most 100.
 */
limit: number, };

/**
 * The files that a run has changed in the workspace, or a part of it there or in a copy. For a checkpoint with a
 * `diff`, those that it asks about.
 */
export type ListChanges = { id: string, 
/**
 * All visits of a step, such as `fix`, `migrate[2]` or `migrate/edit`.
 */
step?: string, 
/**
 * One visit, lane or item.
 */
visit?: number, };

/**
 * The flows that were lately written in a session, newest first.
 */
export type ListDrafts = { session: string, };

/**
 * Newest first.
 */
export type ListEvals = { 
/**
 * 50 by default.
 */
limit?: number, };

export type ListExamples = Record<symbol, never>;

export type ListFailedTurns = Record<symbol, never>;

/**
 * The files that the steps of a run and of its sub-runs wrote, and those in its `run.dir`.
 */
export type ListFiles = { id: string, 
/**
 * Only the file that this visit wrote.
 */
visit?: number, };

/**
 * What a fork with `files: "restore"` would change. With no files and no conflicts, it needs no `files`.
 */
export type ListForkFiles = { id: string, step: string, visit?: number, 
/**
 * The fork is given an `output`, so the step itself is not redone.
 */
keepsStep?: boolean, };

/**
 * A JSON Schema for each input to ask for before a run: those that the flow declares, those that it reads all the
 * same, and those that it hands on to a flow that needs them.
 */
export type ListInputs = { target: Target, 
/**
 * The folder whose `.turnwise/` flows count.
 */
cwd?: string, from?: string, };

/**
 * The lanes or items of a visit that have started, in order.
 */
export type ListLanes = { id: string, visit: number, state?: VisitState, offset?: number, 
/**
 * 200 by default.
 */
limit?: number, };

/**
 * Every pending letter of the agent tree with this root, and the latest others; oldest first.
 */
export type ListLetters = { root: string, };

export type ListLibrary = { 
/**
 * Also list this workspace's `.turnwise/` folder.
 */
cwd?: string, };

/**
 * A JSON Schema for each input that an edited flow takes and the run has not been asked for.
 */
export type ListNewInputs = { id: string, 
/**
 * By default, the flow of the run's session as it is now.
 */
target?: Target, };

/**
 * The latest notices, newest first.
 */
export type ListNotices = { 
/**
 * Only those about this run or its batch.
 */
run?: string, };

/**
 * The flows that name a queue, among a flow and those that it calls.
 */
export type ListQueues = { 
/**
 * By default, the flow of `run`, or else that of `session`.
 */
target?: Target, 
/**
 * The run that is to go on, or to be forked.
 */
run?: string, 
/**
 * As when it is resumed, a session's run takes that session's flow as it is now.
 */
withSessionFlow?: boolean, session?: string, 
/**
 * By default, the folder of `session`.
 */
cwd?: string, };

/**
 * Newest first.
 */
export type ListRuns = { 
/**
 * A library id.
 */
flow?: string, states?: Array<RunState>, 
/**
 * That session's dock: the runs that it started and has not hidden, unfinished ones first.
 */
dock?: string, 
/**
 * List sub-runs too.
 */
subRuns?: boolean, 
/**
 * Only runs older than this one.
 */
before?: string, 
/**
 * 50 by default.
 */
limit?: number, };

/**
 * The sessions that have a flow, the latest saved first. DSH itself lists no session that has no message.
 */
export type ListSessionFlows = Record<symbol, never>;

/**
 * The latest tool calls in a run and its sub-runs, from whichever engine has the run. With nothing new, the answer
 * waits for up to a second.
 */
export type ListToolCalls = { id: string, 
/**
 * The `last` of an earlier answer.
 */
after?: number, };

/**
 * The tools to offer under the current settings and rivals, `agent_message` among them.
 */
export type ListTools = Record<symbol, never>;

export type ListTriggers = Record<symbol, never>;

/**
 * Replaces the session's flow with one from the library, and resets it.
 */
export type LoadSessionFlow = { session: string, 
/**
 * `id`, `id@1.2.0` or `id@latest`.
 */
reference: string, 
/**
 * For its `{{variables}}`.
 */
values?: { [key in string]: JsonValue }, };

export type Loop = { 
/**
 * Leave when this holds. Without it, the loop makes `max` rounds.
 */
until?: Condition, 
/**
 * How often `again` may be taken.
 */
max?: Templated<number>, };

export type Member = { session: string, 
/**
 * What `send` and `wait` call it. Unique in its fleet, or blank.
 */
alias: string, role: string, note: string, 
/**
 * Another name that resolves to it, for flows that were imported.
 */
key?: string, };

export type MergedFiles = { 
/**
 * What changes in the workspace.
 */
files: Array<FileChange>, 
/**
 * Only a preview has any.
 */
conflicts: Array<string>, };

/**
 * Switches the session's model for the turns that follow.
 */
export type Model = { model?: string, effort?: string, };

/**
 * It serves every request of the operation, whatever anyone selects meanwhile, and no later one.
 */
export type ModelChoice = { 
/**
 * If absent, the session's or the parent's model, or else DSH's default.
 */
route?: Route, 
/**
 * For an inherited model; a route has its own.
 */
effort?: string, };

/**
 * Something that happened in DSH.
 */
export type Notice = { "type": "queued", op: string, } | { "type": "began", op: string, } | { "type": "used", op: string, model: string, tokens: Tokens, at?: number, } | { "type": "toolCalled", op: string, bySubagent: boolean, tool: string, arguments: string, } | { "type": "blocked", op: string, session: string, blocked: boolean, asked?: string, } | { "type": "waitsForCommands", op: string, waits: boolean, } | { "type": "goalSet", op: string, goal: string, } | { "type": "turnStarted", session: string, op: string | null, } | { "type": "turnEnded", session: string, op: string | null, 
/**
 * False for forks.
 */
subagent: boolean, title: string | null, seq: number, end: End, failure: Failure | null, 
/**
 * The `provider/model` of its last request.
 */
model: string | null, } | { "type": "idle", session: string, } | { "type": "stopped", session: string, } | { "type": "personSpoke", session: string, };

export type NoticeAbout = "run" | "batch" | "trigger" | "test";

export type NoticeState = "pending" | "sent" | "failed" | "outdated";

/**
 * How a notice has fared. It never has its channel's URL.
 */
export type NoticeView = { id: string, about: NoticeAbout, 
/**
 * The id of that run, batch or trigger.
 */
subject: string, format: NotifyFormat, 
/**
 * Its channel is that of the settings, and not its flow's.
 */
fromSettings: boolean, state: NoticeState, tries: number, 
/**
 * Why the last try failed.
 */
error?: Fault, createdAt: number, 
/**
 * When it is tried next. A pending notice that has none waits for the end of its batch.
 */
due?: number, };

/**
 * A channel that hears when a run needs a person, pauses or fails.
 */
export type Notify = { 
/**
 * Where to post. It is a secret, as in `{secret.CHAT}`, unless it leads to this computer.
 */
url?: string, format?: NotifyFormat, 
/**
 * The key that signs each notice, or ntfy's access token, as in `{secret.CHAT_KEY}`.
 */
secret?: string, 
/**
 * What to tell of. By default, all but `done`.
 */
on?: Array<NotifyEvent>, };

export type NotifyEvent = "waiting" | "paused" | "failed" | "done";

export type NotifyFormat = "json" | "slack" | "feishu" | "dingtalk" | "wecom" | "ntfy";

/**
 * What starts the flow by itself. Nothing does until a person enables it.
 */
export type On = { 
/**
 * In cron's five fields, such as `0 2 * * 1-5`.
 */
schedule?: string, 
/**
 * The time between two runs, in whole seconds.
 */
every?: Span, 
/**
 * That of `schedule`, such as `Asia/Shanghai`. By default, this computer's.
 */
timezone?: string, webhook?: Webhook, 
/**
 * A pattern such as `inbox/*.csv`. Each file that is new or changed starts a run.
 */
files?: string, 
/**
 * What happens while an earlier run is running or queued. By default `skip` for a schedule, or else `queue`.
 */
overlap?: Overlap, };

export type OnError = "stop" | "continue";

/**
 * The jobs that workers have, or may yet take.
 */
export type OpenJobs = { count: number, 
/**
 * Why one of them does not get on.
 */
trouble?: Words, };

/**
 * Make a listed session with nobody watching: approvals are refused and not asked.
 */
export type OpenSession = { cwd: string, title: string, 
/**
 * If absent, DSH's default.
 */
policy?: Policy, };

export type Operate = { id: string, operation: Operation, borrower?: Borrower, };

/**
 * Sent as the request `operate` with an `id` that is already on disk, and always answered with an [`Outcome`](super::Outcome).
 * The notification `cancel` with that id withdraws its message or aborts its work; the answer still comes.
 */
export type Operation = { "type": "open" } & OpenSession | { "type": "move" } & ForkSession | { "type": "turn" } & RunTurn | { "type": "select", session: string, route: Route, } | { "type": "command", session: string, line: string, terms: Terms | null, } | { "type": "agent" } & RunAgent | { "type": "ask" } & AskModel | { "type": "recall", op: string, session: string | null, } | { "type": "deliver" } & Deliver | { "type": "history", session: string, letter: string | null, since: number, } | { "type": "changes", sessions: Array<string>, since: number, } | { "type": "ticket", id: string, };

/**
 * Who started a run.
 */
export type Origin = "session" | "page" | "cli" | "agent" | "plugin" | "command" | "call" | "trigger";

/**
 * The answer to an operation.
 */
export type Outcome = { "type": "halted", end: End, failure: Failure | null, } | { "type": "opened", session: string, } | { "type": "worked" } & Report | { "type": "delivered", letters: Array<string>, failure: Failure | null, } | { "type": "history" } & History | { "type": "changes", 
/**
 * Absolute paths, oldest first.
 */
files: Array<string>, 
/**
 * Whether `files` covers what shell commands wrote.
 */
shellSeen: boolean, } | { "type": "ticket", ticket: JsonValue | null, };

/**
 * Sets the run's output.
 */
export type Output = { 
/**
 * The steps whose outputs are merged; later ones win. By default, `last`.
 */
from?: Array<string>, pick?: Array<string>, };

export type Overlap = "skip" | "queue" | "replace" | "allow";

/**
 * A page reports its language, which picks the continue message when no preference is saved.
 */
export type PageSeen = { language: string, 
/**
 * Where the browser has it from, for the links in notices.
 */
address?: string, };

export type PaidRequest = { model: string, tokens: Tokens, at: number, };

/**
 * The mean over the cases, with its 95% interval. Each is from 0 to 1.
 */
export type PassRate = { mean: number, low: number, high: number, };

export type PastTurn = { end: End, failure?: Failure, entries: Array<Utterance>, 
/**
 * For `history`: it is no part of the work that the letter set going.
 */
foreign: boolean, 
/**
 * It is part of the work that another letter set going.
 */
ofOtherLetter: boolean, };

export type PatchText = { text: string, 
/**
 * It stops at the limit.
 */
cut: boolean, };

/**
 * Work under way finishes; nothing new starts.
 */
export type PauseRun = { id: string, };

export type PersonsTurn = { text: string, attachments: Array<Attachment>, 
/**
 * The model that answered. Absent if none has been asked in that session.
 */
model?: Route, };

/**
 * What stands in for a step in a dry run.
 */
export type Pin = { output?: JsonValue, 
/**
 * Fail with this message.
 */
error?: string, 
/**
 * Whether a condition holds, or a checkpoint is approved. By default, yes.
 */
answer?: boolean, 
/**
 * For one of several steps of an `each`: the index of the item whose visits it serves.
 */
item?: number, };

/**
 * Where a run works, and with what rights. It keeps them whoever resumes it.
 */
export type Place = { 
/**
 * The session of its `prompt`, `model` and `command` steps. If absent, a fresh one is made when needed.
 */
session?: string, 
/**
 * The session that started it: the parent of its subagents, and whose dock shows it.
 */
caller?: string, cwd: string, 
/**
 * The DSH profile; absent for a run from the terminal.
 */
profile?: string, 
/**
 * Absent for a run from the terminal, whose commands have the user's own rights.
 */
policy?: Policy, 
/**
 * `run.dir`.
 */
dir: string, 
/**
 * If the run is isolated: the copy that its steps work in. `cwd` and `policy` stay those of the workspace.
 */
copy?: InCopy, 
/**
 * The session that `session` begins as a copy of. A session can write only where it was made, so a run that
 * goes into a copy of the workspace needs a new one.
 */
earlierSession?: string, };

/**
 * Asked just before a subagent starts, since its parent's policy may have changed during the run.
 */
export type PlaceAgent = { 
/**
 * The run's policy. If absent, the parent's.
 */
wanted?: Policy, parent: Policy, };

/**
 * DSH's sandbox policy.
 */
export type Policy = { mode: SandboxMode, workspaceRoot: string, };

export type Port = "next" | "then" | "else" | "again" | "exit" | "exhausted" | "reject" | "error";

/**
 * What a million tokens cost.
 */
export type Price = { 
/**
 * `provider/model`.
 */
model: string, input: number, output: number, 
/**
 * For input read from the provider's cache. By default, as `input`.
 */
cached?: number, 
/**
 * The share of all these that is charged outside the peak hours, such as 0.5. By default, all.
 */
offPeak?: number, };

/**
 * Something wrong with a flow, and where.
 */
export type Problem = { severity: Severity, code: string, step?: string, 
/**
 * The ids of the steps around `step`, from the outside in. Absent for one of the flow's own.
 */
within?: Array<string>, 
/**
 * A field of the step, or else of the flow. Nested ones are dotted, as in `if.regex`.
 */
field?: string, line?: number, column?: number, 
/**
 * In English.
 */
message: string, 
/**
 * In Chinese. Text that is not ours has none, and nor has what version 0.1 stored.
 */
messageZh?: string, };

/**
 * One turn in the run's session.
 */
export type Prompt = { text?: string, 
/**
 * A file beside the flow that holds the text.
 */
text_file?: string, attachments?: Array<Attachment>, 
/**
 * `provider/model`, for this turn only.
 */
model?: string, effort?: string, 
/**
 * The folder that this turn works in, relative to the run's. It may write only where its session may.
 */
cwd?: string, };

/**
 * The run's budget with the limits that it has reached doubled.
 */
export type ProposeBudget = { id: string, };

/**
 * Deletes old finished runs and unused attachments, and shrinks the store's file.
 */
export type PruneStore = { 
/**
 * How many of the newest runs stay. By default, the `history` setting.
 */
keep?: number, };

/**
 * What was deleted, and the size of the store.
 */
export type Pruned = { runs: number, attachments: number, bytesBefore: number, bytes: number, };

/**
 * Raises the highest published version, or else the highest one, by `release`, and publishes the highest version's
 * content under that number. A flow with errors is refused, and so is one that calls what is not published.
 */
export type Publish = { id: string, release?: Release, 
/**
 * Publish this existing draft under its own number.
 */
version?: string, changelog?: string, };

/**
 * Stores a file, given in base64, and answers with its SHA-256.
 */
export type PutBlob = { data: string, };

/**
 * A blank id gets a new one. A `send` between members draws its own link.
 */
export type PutLink = { session: string, link: FleetLink, };

/**
 * Adds the member, or replaces the one with its session. A taken alias is refused with `alias-taken`.
 */
export type PutMember = { session: string, member: Member, };

/**
 * How queued runs of this flow share their places.
 */
export type Queue = { 
/**
 * How many run together.
 */
limit?: number, 
/**
 * Flows that name the same group count against `limit` together.
 */
group?: string, };

/**
 * Reads a file as text, data or rows, or lists the files that match a pattern.
 */
export type Read = { 
/**
 * The file. With `glob`, the folder to look in.
 */
path?: string, 
/**
 * A pattern such as `docs/*.md`.
 */
glob?: string, 
/**
 * By default, the one that the path's extension names, or else text.
 */
format?: Format, 
/**
 * Such as `gbk`. By default UTF-8, or UTF-16 with a byte order mark.
 */
encoding?: string, 
/**
 * The name of a workbook's sheet.
 */
sheet?: string, 
/**
 * The number of the row that names the columns, or `false` if none does.
 */
header?: HeaderRow, 
/**
 * The character between cells, or `tab`.
 */
delimiter?: string, 
/**
 * Names for the columns, in their order, in place of the header's.
 */
columns?: Array<string>, 
/**
 * Take rows that have more or fewer cells than the header.
 */
ragged?: boolean, 
/**
 * Take numbers of more than 15 digits as Excel has rounded them.
 */
rounded?: boolean, };

/**
 * Up to 4 MiB of a file, as it is now.
 */
export type ReadFile = { source: FileSource, offset: number, };

/**
 * A length of time in milliseconds.
 */
export type ReadSpan = { span?: Span, };

/**
 * A session's log as a person reads it, with those of the subagents that it started. Wakes nobody.
 */
export type ReadTranscript = { session: string, 
/**
 * Only the turns of the visit whose messages have ids that begin so.
 */
idPrefix?: string, };

/**
 * Makes a run a dry one. Steps with effects are stubbed unless they are pinned.
 */
export type Rehearsal = { pins?: { [key in string]: Array<Pin> }, 
/**
 * Pin the outputs that this past run's steps with effects gave. `pins` wins over it.
 */
fromRun?: string, };

export type Release = "patch" | "minor" | "major";

/**
 * No run has work left in these. Those that an `open` operation made are archived and unloaded once nothing uses
 * them. One that `sessions.open` made is a lasting one, like a person's.
 */
export type ReleaseSessions = { ids: Array<string>, };

export type RemoveLink = { session: string, id: string, };

export type RemoveMember = { session: string, member: string, };

/**
 * The flow with new names for these steps and inputs, in every place that names them. A name that placeholders
 * cannot read is refused with `invalid-id`, and one in use with `id-taken`.
 */
export type Rename = { source: Source, steps?: { [key in string]: string }, 
/**
 * For steps inside a block: the ids around them, from the outside in.
 */
within?: Array<string>, inputs?: { [key in string]: string }, };

/**
 * How a turn, a slash command, a subagent or a model call has ended, with all that it set going.
 */
export type Report = { end: End, failure?: Failure, 
/**
 * The reply to a bare model call, or a command's result.
 */
text?: string, turns: Array<PastTurn>, unfinished: Array<Unfinished>, 
/**
 * The commands that the model put in the background itself, and that had not ended.
 */
jobs: Array<string>, 
/**
 * The names of the tool calls that failed.
 */
toolErrors: Array<string>, 
/**
 * The `provider/model` of the last reply, or else of the last request.
 */
model?: string, 
/**
 * All that it used, by model, whether or not `used` notices told of it.
 */
usage: { [key in string]: Tokens }, 
/**
 * The requests that this is the sum of, in order, as far as their times are known.
 */
requests?: Array<PaidRequest>, 
/**
 * Its message is in the session's log.
 */
logged: boolean, };

/**
 * Answered with whether to make the request again, which counts as no further try.
 */
export type RequestNews = { id: string, model: string, stage: RequestStage, retryAfterMs?: number, };

export type RequestStage = "replying" | "answered" | "limited" | "ended";

/**
 * Stops the flow's run and clears it from the canvas. It stays in the history.
 */
export type ResetSessionFlow = { session: string, };

/**
 * Takes up the runs that are paused or stopped. The answer is all that are not over.
 */
export type ResumeEval = { id: string, budget?: Budget, };

/**
 * Takes up a paused, failed or stopped run where it left off. A session's flow adopts its edits. On a `done` run,
 * the failed lanes and items run again, and then what lies downstream of them. A sub-run goes on together with
 * its callers, and the answer is the outermost of those.
 */
export type ResumeRun = { id: string, 
/**
 * Each of its limits replaces the one that is used up: a called flow's, the run's or its batch's.
 */
budget?: Budget, 
/**
 * Limits that no longer hold.
 */
lift?: Array<Limit>, 
/**
 * An edited flow to adopt for the unfinished steps. For a sub-run, it serves every call of that flow.
 */
target?: Target, 
/**
 * Those that the edited flow newly takes.
 */
inputs?: { [key in string]: JsonValue }, 
/**
 * From now on its commands run on this machine, whatever queues they name.
 */
local?: boolean, };

/**
 * In a file, a bare number is short for `attempts`.
 */
export type Retry = { 
/**
 * All tries, the first included.
 */
attempts?: number, 
/**
 * The first wait. Each later one doubles.
 */
backoff?: Templated<Span>, };

export type RetryLetter = { id: string, };

/**
 * By package name.
 */
export type Rival = "dsh-flow-queue" | "dsh-pipeline" | "dsh-three-level-agent" | "dsh-model-interruption-notifier" | "dsh-plugin-question-attachments";

/**
 * A provider's model, and how hard it should think.
 */
export type Route = { provider: string, model: string, effort?: string, };

export type RouteReply = { status: number, body: JsonValue, };

export type RowPage = { total: number, 
/**
 * The first hundred.
 */
columns: Array<string>, moreColumns: number, rows: Array<ShownRow>, };

/**
 * A list of records: a value, or one field of it.
 */
export type Rows = { value: ShowValue, field?: string, 
/**
 * If absent, they keep their own order.
 */
sort?: Sort, };

export type Run = { id: string, flow: FlowLabel, state: RunState, 
/**
 * Why it is paused, or how it failed.
 */
reason?: Fault, 
/**
 * The visit that `reason` is about.
 */
culprit?: number, 
/**
 * How it will end, once its `on_failure` and `finally` and those of its sub-runs have run.
 */
closing?: Closing, origin: Origin, place: Place, 
/**
 * The `call` or the block that started it.
 */
parent?: VisitRef, 
/**
 * If it runs the steps of a block: the id of that block, or of the `each` that has it for its `do`.
 */
block?: string, 
/**
 * Runs of one batch share a budget.
 */
batch?: string, 
/**
 * The session that gets a letter when it has ended.
 */
tells?: string, forkedFrom?: string, 
/**
 * Its key in the plan.
 */
unit: string, 
/**
 * How often an edit has changed its flow. Absent if never.
 */
revision?: number, 
/**
 * Where it started, if not at the flow's start.
 */
start: Array<string>, 
/**
 * Only this step runs, and nothing after it.
 */
only?: string, 
/**
 * A dry run: no model, command or server is called.
 */
dry: boolean, 
/**
 * Its model steps with tools are tracked unless they say otherwise, since it works in a Git repository.
 */
tracks?: boolean, 
/**
 * For a run in a copy of its own: what it did to the files there.
 */
tracking?: Tracking, budget: Budget, 
/**
 * Subagents and sub-runs included.
 */
usage: Usage, caching?: Caching, 
/**
 * By hits in the cache, those of its sub-runs included.
 */
saved?: Saved, 
/**
 * Time spent `running`, or finishing work in a pause, up to `workingSince`.
 */
workedMs: number, workingSince?: number, 
/**
 * How many of the flow's `steps` have finished at least once.
 */
finished: number, steps: number, 
/**
 * Once it is over: how many items and lanes failed, those of its sub-runs included. Absent if none did.
 */
failedItems?: number, 
/**
 * The first hundred checkpoints that wait for an answer, those of its sub-runs included.
 */
checkpoints: Array<VisitRef>, 
/**
 * Sessions in which a step's agent is stuck on a question or an approval.
 */
questions: Array<string>, 
/**
 * Those of its sub-runs included. They outlast a restart, and a Stop that could not reach Temporal.
 */
jobs?: OpenJobs, 
/**
 * While steps are held for their `window`: when that opens.
 */
windowOpens?: number, 
/**
 * A person has said that it need not wait for any `window`.
 */
ignoresWindow?: boolean, createdAt: number, startedAt?: number, 
/**
 * When it was last resumed.
 */
resumedAt?: number, endedAt?: number, };

/**
 * A new run of the same flow on the same inputs.
 */
export type RunAgain = { id: string, 
/**
 * Rehearse it, with each step pinned to what it gave.
 */
dry?: boolean, 
/**
 * As for `run.start`. What is made from a run that had it has it too.
 */
local?: boolean, };

/**
 * Run a subagent to its end. Its parent gets no turn. At DSH's capacity it fails with `ACTIVATION_LIMIT_REACHED`.
 */
export type RunAgent = { 
/**
 * The session id to give it.
 */
child: string, 
/**
 * The child may exist: if so, send it `text` as a further turn, shaped as before.
 */
resume: boolean, 
/**
 * If absent, a hidden anchor.
 */
parent?: string, cwd: string, 
/**
 * Where it works, relative to `cwd`. Where it may write stays as it is.
 */
folder?: string, policy?: Policy, 
/**
 * If it works in a copy of the workspace. Its sandbox is then rooted there, whatever its parent's root.
 */
copy?: InCopy, label: string, text: string, choice: ModelChoice, maxTokens?: number, persona?: string, 
/**
 * Enforced, also for agents below it.
 */
tools?: Array<string>, 
/**
 * Leave out the workspace's instructions, skills and other text that DSH adds.
 */
lean: boolean, terms: Terms, };

export type RunChanges = { run: Run, 
/**
 * Without lanes and items. Merge them by id.
 */
visits: Array<VisitView>, revision: number, 
/**
 * There are further visits: ask again from `revision`. A watch does so by itself.
 */
more: boolean, };

export type RunData = { run: Run, input: JsonValue, output?: JsonValue, };

export type RunFile = { source: FileSource, path: string, 
/**
 * Its path from the run's folder or from `run.dir`, if it lies there.
 */
name: string, 
/**
 * The step that wrote it, where that is known.
 */
step?: string, 
/**
 * Absent if it can no longer be opened.
 */
bytes?: number, };

export type RunFiles = { 
/**
 * The first 200.
 */
files: Array<RunFile>, more: boolean, };

export type RunState = "queued" | "running" | "waiting" | "paused" | "done" | "error" | "stopped";

/**
 * At the turn boundary (the last turn has ended and is on disk, the agent is idle), send a message under the
 * operation's id, and answer once the turn that took it, and all that this set going, has ended and is on disk.
 * The messages of other steps that the model never answered are not sent along.
 */
export type RunTurn = { session: string, text: string, 
/**
 * Sent in place of `text` if a person or another step has written to the session since this step last did.
 */
textAfterOthers?: string, 
/**
 * A path is relative to `cwd`. A blob's bytes come from `blob.get`.
 */
attachments: Array<Attachment>, cwd: string, 
/**
 * Where this turn works, relative to `cwd`. Where it may write stays as it is.
 */
folder?: string, choice: ModelChoice, 
/**
 * If the text is one known slash command, run that instead.
 */
commands: boolean, 
/**
 * Go before the messages parked in the inbox, which keep their order.
 */
first: boolean, 
/**
 * Send nothing unless the session's last turn ended at this position in its log.
 */
continues?: number, 
/**
 * Absent for the continuation of a person's turn, which is answered when that one turn has ended.
 */
terms?: Terms, };

/**
 * From narrow to wide.
 */
export type SandboxMode = "read-only" | "workspace-write" | "danger-full-access";

/**
 * A faulty flow is kept too. A run that is at work takes a sound one at once, as by `run.edit`.
 */
export type SaveSessionFlow = { session: string, 
/**
 * The revision that was edited. If it is not the latest, the save is refused with `conflict`.
 */
revision?: number, source: Source, 
/**
 * Only store it: someone is still typing.
 */
draft?: boolean, 
/**
 * The run was at work when the edit was begun. If it is `done` by now, it goes on with the added steps.
 */
goOn?: boolean, };

/**
 * What the results that came from the cache took when they were made.
 */
export type Saved = { hits: number, usage: Usage, millis: number, };

export type ScheduleView = { 
/**
 * Absent if there is neither `schedule` nor `every`.
 */
words?: Words, timezone?: string, 
/**
 * Its next five times, if it were armed now.
 */
next: Array<number>, };

/**
 * How one variant did.
 */
export type Score = { 
/**
 * Its runs in all, and by their grades.
 */
total: number, passed: number, wrong: number, failed: number, raised: number, unjudged: number, unfinished: number, 
/**
 * Absent until a run has been graded.
 */
rate?: PassRate, 
/**
 * What the flow takes in its finished runs. What the cache saved is counted as spent, and all is priced as at
 * the eval's start.
 */
spent: Spending, millis: number, 
/**
 * What the flow was really charged in all its runs.
 */
paid: Spending, hits: number, 
/**
 * What the judge was charged. No other figure holds it.
 */
judge: Spending, 
/**
 * Against the variant with the highest rate. Absent for that one.
 */
comparison?: Comparison, };

/**
 * Posts a letter to another session.
 */
export type SendLetter = { 
/**
 * A fleet alias or a session id.
 */
to?: string, text?: string, 
/**
 * List the files that this run changed.
 */
changes?: boolean, 
/**
 * Make a worker session under this alias if the fleet has none.
 */
create?: boolean, };

/**
 * What `agent_message` does. Answers once the letter is on disk.
 */
export type SendMessage = { from: string, 
/**
 * An id, `parent` or `root`.
 */
to: string, text: string, };

export type SessionFlow = { session: string, 
/**
 * Grows with each save; 0 before the first.
 */
revision: number, document: Document, 
/**
 * Its latest run, until it is reset.
 */
run?: string, 
/**
 * In the answer to a save: why the run that is at work has not taken the flow.
 */
notApplied?: Fault, };

export type SessionFlowRow = { session: string, name: string, 
/**
 * Absent when the text cannot be read as a flow.
 */
firstStep?: Step, steps: number, savedAt?: number, };

export type SessionInfo = { id: string, title?: string, cwd: string, 
/**
 * Its sandbox policy now.
 */
policy: Policy, 
/**
 * The `provider/model` of its next turn.
 */
model?: string, 
/**
 * Its parent, its grandparent and so on up to the root. Empty unless it is a subagent; a fork is not one.
 */
ancestors: Array<string>, activity: Activity, tokens?: number, lastTurnEndAt?: number, };

/**
 * The plugin's settings. DSH keeps them and the host half passes them on.
 */
export type Settings = { autoContinue: boolean, 
/**
 * Blank means `继续`, or `Continue` for readers of English.
 */
continueText: string, 
/**
 * How many failed turns in a row are continued.
 */
maxContinues: number, 
/**
 * `provider/model`, in the order to try them.
 */
fallbackModels: Array<string>, 
/**
 * Errors that match one of these patterns count as passing faults.
 */
retryPatterns: Array<string>, 
/**
 * Keep people's own turns, too, on the model that they began with.
 */
pinOwnTurns: boolean, 
/**
 * Offer the `pipeline_*` tools to agents.
 */
pipelineTools: boolean, 
/**
 * How many queued runs work together.
 */
maxRuns: number, 
/**
 * How many finished runs are kept.
 */
history: number, maxDepth: number, maxActiveSubagents: number, 
/**
 * How long one try may take to wake a letter's recipient.
 */
readyTimeoutMs: number, 
/**
 * How long an `agent_message` may wait, counted from its sending.
 */
maxWaitMs: number, delivery: Delivery, 
/**
 * How many letters may wait for one recipient.
 */
maxLetters: number, 
/**
 * How long a chain of messages, each set off by the one before, may grow.
 */
maxHops: number, 
/**
 * If there are none, DeepSeek's published prices hold.
 */
prices: Array<Price>, 
/**
 * When a price that has an `offPeak` share is charged in full.
 */
peakHours: string, 
/**
 * Dates that have no peak hours.
 */
holidays: Array<string>, 
/**
 * The channel that hears of every run. With no `url`, there is none.
 */
notify: Notify, };

export type Severity = "error" | "warning";

/**
 * Puts a library flow on that list, or takes it off.
 */
export type ShowDraft = { session: string, id: string, shown: boolean, };

/**
 * A value as text to read: one excerpt for each field of a small object, and one for anything else.
 */
export type ShowValue = { id: string, 
/**
 * If absent, the run's own value.
 */
visit?: number, of: Side, };

export type ShownRow = { 
/**
 * Its place in the list before sorting.
 */
index: number, 
/**
 * One for each column. A long one ends in `…`.
 */
cells: Array<string>, };

/**
 * Which of the two values of a visit or a run.
 */
export type Side = "input" | "output";

/**
 * Lets time pass.
 */
export type Sleep = { for?: Templated<Span>, 
/**
 * A time of day such as `09:00`, or a date with a time and perhaps a zone.
 */
until?: string, };

/**
 * Numbers, also those written as text, come before other text. Blank cells are last either way.
 */
export type Sort = { column: string, descending: boolean, };

/**
 * A flow as someone wrote it: `{text}` or `{flow}`.
 */
export type Source = { "text": string } | { "flow": Flow };

/**
 * A length of time, written like `500ms`, `90s` or `1h 30m`.
 */
export type Span = string;

export type Spending = { tokens: number, 
/**
 * Absent if a model has no price.
 */
cost?: number, };

/**
 * Starts a batch with one run for each case, repeat and variant, or nothing. The batch's id is the eval's.
 */
export type StartEval = { target: Target, cases: Array<EvalCase>, 
/**
 * The name of the file that the cases came from.
 */
table: string, grading: Grading, 
/**
 * Every combination of their values is a variant.
 */
vary: Array<Vary>, 
/**
 * By default 1.
 */
repeat?: number, origin: Origin, cwd?: string, 
/**
 * For all its runs together, the judge included.
 */
budget?: Budget, 
/**
 * As for `run.start`.
 */
key?: string, noCache?: boolean, 
/**
 * As for `run.start`.
 */
now?: boolean, 
/**
 * As for `run.start`.
 */
local?: boolean, };

/**
 * Starts one run for each set of inputs, or none: the flow, the inputs, the references, the targets and the budget
 * are checked first.
 */
export type StartRuns = { target: Target, inputs: Array<{ [key in string]: JsonValue }>, origin: Origin, 
/**
 * The session on whose behalf, in whose folder and under whose policy it runs.
 */
caller?: string, 
/**
 * Run `prompt`, `model` and `command` steps in the caller's session and not in a fresh one.
 */
inSession?: boolean, 
/**
 * With no caller: the folder to work in.
 */
cwd?: string, 
/**
 * Start at once, whatever the queue's limits.
 */
immediate?: boolean, from?: string, 
/**
 * For one run, its fields replace the flow's own. Several runs share it, and each keeps the flow's as well.
 */
budget?: Budget, 
/**
 * Limits of the flow's own budget that do not hold for these runs.
 */
lift?: Array<Limit>, rehearsal?: Rehearsal, 
/**
 * They wait for no `window`.
 */
now?: boolean, 
/**
 * Every command runs on this machine, whatever queue it names.
 */
local?: boolean, 
/**
 * Fields of the value `trigger`, such as `body` or `path`, to try a flow as if that had set it off.
 */
trigger?: { [key in string]: JsonValue }, 
/**
 * Makes the start happen once: a later one with this key starts nothing, and answers with the first one's runs.
 * Refused with `key-used` if the flow or the inputs differ. A rehearsal ignores it.
 */
key?: string, caching?: Caching, };

/**
 * Starts over. Refused with `run-active` while it is running or waiting; a paused run is stopped.
 */
export type StartSessionFlow = { session: string, from?: string, inputs?: { [key in string]: JsonValue }, rehearsal?: Rehearsal, 
/**
 * As for `run.start`.
 */
local?: boolean, };

export type Status = { version: string, 
/**
 * The folder of the store.
 */
home: string, rivals: Array<Rival>, unavailable: Array<Unavailable>, };

export type Step = { title?: string, 
/**
 * An expression. If it is false, the step is skipped.
 */
when?: string, 
/**
 * The position on the canvas.
 */
at?: [number, number], timeout?: Templated<Span>, retry?: Retry, 
/**
 * Models to try, in order, when this step's model keeps failing.
 */
fallback?: Array<string>, on_error?: OnError, 
/**
 * Whether its changes to files are recorded. By default, for a model step with tools in a Git repository.
 */
track?: boolean, 
/**
 * Takes back the changes of a failed step or attempt. On an `each`, those of a failed item.
 */
undo_on_error?: boolean, 
/**
 * Reuses a success across runs: on an `each` for each item, and on a `fanout` for each lane.
 */
cache?: Cache, 
/**
 * Nothing leads to this step, and that is meant.
 */
detached?: boolean, next?: Targets, then?: Targets, else?: Targets, again?: Targets, exit?: Targets, exhausted?: Targets, reject?: Targets, error?: Targets, } & ({ "kind": "prompt" } & Prompt | { "kind": "model" } & Model | { "kind": "command" } & Command | { "kind": "branch" } & Branch | { "kind": "loop" } & Loop | { "kind": "fail" } & Fail | { "kind": "checkpoint" } & Checkpoint | { "kind": "fanout" } & Fanout | { "kind": "send" } & SendLetter | { "kind": "wait" } & Wait | { "kind": "sleep" } & Sleep | { "kind": "input" } & Input | { "kind": "output" } & Output | { "kind": "exec" } & Exec | { "kind": "fetch" } & Fetch | { "kind": "transform" } & Transform | { "kind": "agent" } & Agent | { "kind": "call" } & Call | { "kind": "each" } & Each | { "kind": "block" } & Block | { "kind": "read" } & Read | { "kind": "write" } & Write | { "kind": "apply" } & Apply);

/**
 * What the model steps, commands and requests have where they do not say otherwise.
 */
export type StepDefaults = { 
/**
 * `provider/model`.
 */
model?: string, effort?: string, context?: Context, timeout?: Templated<Span>, retry?: Retry, track?: boolean, 
/**
 * Variables for each `exec`.
 */
env?: { [key in string]: JsonValue }, 
/**
 * The queue whose workers run each `exec`.
 */
runs_on?: string, };

/**
 *The kind of a step, without its fields.
 */
export type StepKind = "prompt" | "model" | "command" | "branch" | "loop" | "fail" | "checkpoint" | "fanout" | "send" | "wait" | "sleep" | "input" | "output" | "exec" | "fetch" | "transform" | "agent" | "call" | "each" | "block" | "read" | "write" | "apply";

export type StopEval = { id: string, };

/**
 * In this workspace only: interrupts the runs, drops the pending letters, and stops the members, the countdowns and
 * what the delivered letters set going.
 */
export type StopFleet = { session: string, };

export type StopRun = { id: string, };

/**
 * Stop turns, subagents, slow commands and goal rounds, and tell `stopped` where a countdown is to be called off.
 */
export type StopSessions = { 
/**
 * All that these sessions and the subagents below them are doing.
 */
ids: Array<string>, 
/**
 * In each of these sessions, only what the letters with these ids have set going.
 */
letters: { [key in string]: Array<string> }, };

/**
 * Aborts an agent and all below it, and drops the letters and countdowns that would wake them.
 */
export type StopTree = { session: string, };

/**
 * Sent after each `host.hello`: brings in what the five plugins left and has not come in yet. Answers with the
 * settings that the host half should save (an object, empty after the first time).
 */
export type SwitchOver = { 
/**
 * The `config` of the old plugins' rows in this profile, by row id.
 */
oldSettings: JsonValue, };

export type SwitchReport = { at?: number, files: Array<Imported>, dismissed: boolean, };

export type TableFile = "csv" | "xlsx";

/**
 * Whether a run of this flow works in its session, itself or through the flows that it calls.
 */
export type TakesSession = { target: Target, 
/**
 * The folder whose `.turnwise/` flows count.
 */
cwd?: string, };

/**
 * A flow to run: `{reference}` or `{source}`.
 */
export type Target = { "reference": string } | { "source": Source } | { "together": { source: Source, beside: { [key in string]: Source }, } };

/**
 * One step, or a list of steps that go ahead together.
 */
export type Targets = string | string[];

/**
 * Sent as a notification, in order.
 */
export type Tell = { notice?: Notice, };

/**
 * A value, or a text with placeholders that gives one.
 */
export type Templated<T> = T | string;

/**
 * What holds for a step's turn and for all that it sets going.
 */
export type Terms = { 
/**
 * Ask `budget.check` before each model request; if refused, end as `cancelled`.
 */
metered: boolean, 
/**
 * `run.dir`, which its agents' commands may write.
 */
dir: string, 
/**
 * Files and folders that their sandbox must not hide.
 */
readable: Array<string>, 
/**
 * A goal that an earlier try left unfinished. Its rounds are to go on.
 */
goal?: string, 
/**
 * How the ids of all the messages of this visit begin.
 */
idPrefix: string, 
/**
 * If it is one of many, each of its model requests waits for `request.admit`.
 */
crowd?: Crowd, 
/**
 * It works in the same folder as the others of its crowd.
 */
sharesFolder: boolean, };

/**
 * Posts a test once, and fails as that does. It goes to the channel of the settings unless another is given.
 */
export type TestNotice = { notify?: Notify, 
/**
 * The flow whose channel it is to go to.
 */
target?: Target, cwd?: string, };

/**
 * Whose work went on in the same folder at the same time.
 */
export type Together = "steps" | "runs";

export type Tokens = { 
/**
 * Input that was not read from the cache.
 */
input: number, output: number, cached: number, };

export type Tool = { name: string, description: string, 
/**
 * A JSON Schema. The engine checks the arguments.
 */
parameters: JsonValue, 
/**
 * The agent of a step gets such a tool only if its `tools` names it.
 */
changesLibrary: boolean, };

export type ToolCall = { number: number, at: number, visit: VisitRef, 
/**
 * It was made by an agent below the step's own.
 */
bySubagent: boolean, tool: string, 
/**
 * The beginning of their JSON.
 */
arguments: string, };

export type ToolCallNews = { calls: Array<ToolCall>, last: number, 
/**
 * Calls have come and gone since `after`, which may have been this run's.
 */
hasGap: boolean, };

export type Tracking = { 
/**
 * How many files its finished stretches have changed.
 */
files: number, 
/**
 * Its changes cannot be told from those of other work.
 */
together?: Together, 
/**
 * When its changes were taken back.
 */
undone?: number, 
/**
 * For work in a copy: what a person has changed in the workspace by applying it.
 */
applied?: Tracking, };

export type TranscriptEntry = { at: number, kind: TranscriptKind, 
/**
 * 0 for the session itself, 1 for its subagents, and so on.
 */
depth: number, 
/**
 * For a call, its arguments as JSON.
 */
text: string, 
/**
 * For a call and for its result.
 */
tool?: string, };

export type TranscriptKind = "message" | "context" | "reasoning" | "reply" | "call" | "result" | "failedResult" | "ending";

/**
 * Makes a value from other values.
 */
export type Transform = { expr?: string, 
/**
 * Keys whose values are taken as written, with no placeholders.
 */
constants?: { [key in string]: JsonValue }, 
/**
 * Keys and their values: a path such as `up.get.json`, or any value with placeholders.
 */
mappings?: { [key in string]: JsonValue }, 
/**
 * Text for the key `output`.
 */
template?: string, };

/**
 * One run of an eval.
 */
export type Trial = { run: string, 
/**
 * Absent if it has been deleted.
 */
state?: RunState, grade: Grade, 
/**
 * The sub-run in which the flow itself ran.
 */
flowRun?: string, 
/**
 * The beginning of the flow's output.
 */
output?: string, 
/**
 * The error, or the judge's reason.
 */
note?: Words, };

export type TriggerDetails = { 
/**
 * Absent if the flow was never armed.
 */
trigger?: TriggerView, 
/**
 * Newest first.
 */
firings: Array<Firing>, 
/**
 * Enabling it now would fix another plan.
 */
outdated: boolean, };

/**
 * `trigger.kind`.
 */
export type TriggerKind = "schedule" | "webhook" | "files" | "manual";

export type TriggerList = { 
/**
 * By id, with those that were disabled.
 */
triggers: Array<TriggerView>, 
/**
 * A DSH or a daemon is there to fire them.
 */
hasEngine: boolean, 
/**
 * Where webhooks are taken, such as `http://127.0.0.1:8080`.
 */
listening: Array<string>, };

export type TriggerState = "on" | "paused" | "off";

export type TriggerView = { id: string, flow: FlowLabel, state: TriggerState, 
/**
 * Why it is paused.
 */
reason?: Fault, on: On, schedule?: Words, 
/**
 * Up to five. The first has passed if nothing was there to fire it.
 */
next: Array<number>, cwd: string, 
/**
 * Absent if it was armed in a terminal: its commands then have the user's own rights.
 */
policy?: Policy, budget: Budget, inputs: JsonValue, armedAt: number, last?: Firing, };

export type Unavailable = { feature: string, reason: Words, };

/**
 * Takes changes back and keeps later ones. A conflict changes nothing.
 */
export type UndoChanges = { id: string, step?: string, visit?: number, 
/**
 * Take back the latest undo instead.
 */
redo?: boolean, 
/**
 * Only say what would change.
 */
preview?: boolean, };

/**
 * Something that a turn set going, and that has not come to its end.
 */
export type Unfinished = { "type": "subagent", id: string, } | { "type": "job", label: string, } | { "type": "goal", id: string, state: GoalState, reason: string | null, } | { "type": "plan" };

/**
 * Changes what is given. A new `source` edits the highest version if that is a draft, and else opens a draft.
 */
export type UpdateEntry = { id: string, 
/**
 * The revision that was edited. If it is not the latest, the change is refused with `conflict`.
 */
revision?: number, name?: string, description?: string, kind?: EntryKind, tags?: Array<string>, source?: Source, };

export type Usage = { 
/**
 * By `provider/model`.
 */
models: { [key in string]: Tokens }, 
/**
 * All tokens of all models.
 */
tokens: number, 
/**
 * Of the models that had a price when they were used.
 */
cost?: number, };

/**
 * Something that a model was told or said.
 */
export type Utterance = { "type": "message", id: string, from: string | null, } | { "type": "subagentEnded", from: string, } | { "type": "jobEnded", awaited: boolean, } | { "type": "reply", text: string, callsTools: boolean, cut: boolean, };

export type Variant = { 
/**
 * Such as `style=short, model=a/b`.
 */
name: string, values: { [key in string]: JsonValue }, };

export type Vary = { 
/**
 * An input, or `model`.
 */
key: string, 
/**
 * Each is read as `--input` reads its text.
 */
values: Array<string>, };

export type Version = { version: string, publishedAt?: number, changelog: string, steps: number, 
/**
 * An agent wrote it, and no person has allowed it secrets yet.
 */
untrusted: boolean, createdAt: number, };

/**
 * One passage through a step, or one lane of a `fanout` or item of an `each`.
 */
export type Visit = { id: number, step: string, kind: StepKind, state: VisitState, hold?: Hold, 
/**
 * The visits whose arrivals started it. Empty at the start of the run.
 */
after: Array<number>, 
/**
 * The port that it fired, and the steps that this reached.
 */
port?: Port, to: Array<string>, 
/**
 * For a lane or an item: the visit that it belongs to, and its place there.
 */
parent?: number, index?: number, 
/**
 * It runs the flow's `on_failure` or `finally`.
 */
ending?: Ending, 
/**
 * For a step with a `when`, once that is decided. A step that was skipped is `done`, with no output.
 */
skipped?: boolean, 
/**
 * For a `fanout` or an `each`.
 */
lanes?: LaneCount, 
/**
 * For a `loop`: how often it has taken `again`, this visit included.
 */
round?: number, 
/**
 * For a `loop`: it left because it reached `max`.
 */
gaveUp?: boolean, 
/**
 * What a condition or a person decided, and the judge's reason.
 */
decision?: boolean, reason?: string, error?: Fault, 
/**
 * Placeholders that had no value and stayed as written.
 */
missing?: Array<string>, 
/**
 * Why a dry run could not work out the step's request from made-up values. It went on all the same.
 */
excused?: Fault, 
/**
 * Its earlier, failed attempts.
 */
attempts?: Array<Attempt>, 
/**
 * The `provider/model` that really served it.
 */
model?: string, usage?: Usage, cache?: CacheUse, 
/**
 * By hits in the cache: its own, or those of its lanes or its sub-run.
 */
saved?: Saved, 
/**
 * The session of its turn, its subagent, or the target of a `send` or `wait`.
 */
session?: string, subRun?: string, 
/**
 * For an `exec` with `runs_on`.
 */
job?: Job, 
/**
 * For a `call`: how many items and lanes failed in its sub-run.
 */
failedItems?: number, 
/**
 * Its output was pinned, stubbed or edited rather than made.
 */
pinned?: boolean, 
/**
 * It was made anew: after an edit, or because failed items before it were retried.
 */
superseded?: boolean, 
/**
 * The revision of the run's flow that it last worked under. Absent for the first.
 */
revision?: number, 
/**
 * In a fork: the visit of a past run that did its work.
 */
keptFrom?: VisitRef, 
/**
 * For a step that works in a folder.
 */
place?: Workplace, 
/**
 * What it did to the files.
 */
tracking?: Tracking, 
/**
 * Why that could not be recorded. It went on all the same.
 */
untracked?: Fault, startedAt: number, endedAt?: number, 
/**
 * How much of that time it lay failed, paused or stopped, up to `idleSince`.
 */
idleMs?: number, idleSince?: number, 
/**
 * When its `timeout` strikes.
 */
deadline?: number, };

export type VisitData = { visit: Visit, 
/**
 * What the step was really given: `{text}` for a prompt, agent, judge, fan-out or letter; `{command, cwd}`;
 * `{method, url, headers, body}`; `{note, show, form}` for a checkpoint; `{flow, inputs}` for a call.
 */
input?: JsonValue, output?: JsonValue, };

export type VisitRef = { run: string, visit: number, };

export type VisitState = "running" | "waiting" | "interrupted" | "done" | "failed" | "cancelled";

export type VisitView = { 
/**
 * The beginning of its output as text, ending in `…` if there is more.
 */
preview?: string, id: number, step: string, kind: StepKind, state: VisitState, hold?: Hold, 
/**
 * The visits whose arrivals started it. Empty at the start of the run.
 */
after: Array<number>, 
/**
 * The port that it fired, and the steps that this reached.
 */
port?: Port, to: Array<string>, 
/**
 * For a lane or an item: the visit that it belongs to, and its place there.
 */
parent?: number, index?: number, 
/**
 * It runs the flow's `on_failure` or `finally`.
 */
ending?: Ending, 
/**
 * For a step with a `when`, once that is decided. A step that was skipped is `done`, with no output.
 */
skipped?: boolean, 
/**
 * For a `fanout` or an `each`.
 */
lanes?: LaneCount, 
/**
 * For a `loop`: how often it has taken `again`, this visit included.
 */
round?: number, 
/**
 * For a `loop`: it left because it reached `max`.
 */
gaveUp?: boolean, 
/**
 * What a condition or a person decided, and the judge's reason.
 */
decision?: boolean, reason?: string, error?: Fault, 
/**
 * Placeholders that had no value and stayed as written.
 */
missing?: Array<string>, 
/**
 * Why a dry run could not work out the step's request from made-up values. It went on all the same.
 */
excused?: Fault, 
/**
 * Its earlier, failed attempts.
 */
attempts?: Array<Attempt>, 
/**
 * The `provider/model` that really served it.
 */
model?: string, usage?: Usage, cache?: CacheUse, 
/**
 * By hits in the cache: its own, or those of its lanes or its sub-run.
 */
saved?: Saved, 
/**
 * The session of its turn, its subagent, or the target of a `send` or `wait`.
 */
session?: string, subRun?: string, 
/**
 * For an `exec` with `runs_on`.
 */
job?: Job, 
/**
 * For a `call`: how many items and lanes failed in its sub-run.
 */
failedItems?: number, 
/**
 * Its output was pinned, stubbed or edited rather than made.
 */
pinned?: boolean, 
/**
 * It was made anew: after an edit, or because failed items before it were retried.
 */
superseded?: boolean, 
/**
 * The revision of the run's flow that it last worked under. Absent for the first.
 */
revision?: number, 
/**
 * In a fork: the visit of a past run that did its work.
 */
keptFrom?: VisitRef, 
/**
 * For a step that works in a folder.
 */
place?: Workplace, 
/**
 * What it did to the files.
 */
tracking?: Tracking, 
/**
 * Why that could not be recorded. It went on all the same.
 */
untracked?: Fault, startedAt: number, endedAt?: number, 
/**
 * How much of that time it lay failed, paused or stopped, up to `idleSince`.
 */
idleMs?: number, idleSince?: number, 
/**
 * When its `timeout` strikes.
 */
deadline?: number, };

/**
 * Waits for another session's reply.
 */
export type Wait = { for?: string, 
/**
 * Wait for this text instead of for the end of the turn.
 */
marker?: string, 
/**
 * The marker counts in the middle of a line too.
 */
anywhere?: boolean, };

/**
 * Answers once the run is over, or is paused with no work under way.
 */
export type WaitForRun = { id: string, };

/**
 * Something went wrong in the host half, and belongs in the log.
 */
export type Warn = { message: string, };

/**
 * Each `POST /hooks/ID` starts a run.
 */
export type Webhook = { 
/**
 * With `HOOK`, the sender must know the value of `TURNWISE_SECRET_HOOK`.
 */
secret?: string, };

export type Welcome = { version: string, };

/**
 * Let the operation finish what is under way, and start no further round of its goal.
 */
export type WindDown = { id: string, };

/**
 * Something said to a person, in both languages.
 */
export type Words = { 
/**
 * In English.
 */
message: string, 
/**
 * In Chinese. Text that is not ours has none, and nor has what version 0.1 stored.
 */
messageZh?: string, };

/**
 * Where a visit works, and with what rights.
 */
export type Workplace = { cwd: string, policy?: Policy, 
/**
 * If `cwd` is in a copy of the workspace.
 */
copy?: InCopy, };

/**
 * Writes text, data or rows to a file, and replaces what it held.
 */
export type Write = { path?: string, 
/**
 * Text, which is written as it is.
 */
text?: string, 
/**
 * An expression, or a list or mapping with placeholders.
 */
data?: JsonValue, 
/**
 * An expression that gives a list of objects, or such a list with placeholders.
 */
rows?: JsonValue, 
/**
 * By default, the one that the path's extension names.
 */
format?: Format, 
/**
 * The columns to write, in their order. By default, all that the rows have.
 */
columns?: Array<string>, 
/**
 * The character between cells, or `tab`.
 */
delimiter?: string, 
/**
 * Begin with a byte order mark, by which Excel knows that a CSV file is UTF-8.
 */
bom?: boolean, };

export const defaultSettings: Settings = {
  "autoContinue": true,
  "continueText": "",
  "maxContinues": 5,
  "fallbackModels": [],
  "retryPatterns": [],
  "pinOwnTurns": false,
  "pipelineTools": true,
  "maxRuns": 16,
  "history": 100000,
  "maxDepth": 2,
  "maxActiveSubagents": 128,
  "readyTimeoutMs": 30000,
  "maxWaitMs": 600000,
  "delivery": "queue",
  "maxLetters": 200,
  "maxHops": 100,
  "prices": [],
  "peakHours": "Mon-Fri 01:00-04:00, 06:00-10:00 UTC",
  "holidays": [
    "2027-01-01",
    "2027-02-05",
    "2027-02-08",
    "2027-02-09",
    "2027-02-10",
    "2027-02-11",
    "2027-02-12",
    "2027-04-05",
    "2027-05-03",
    "2027-05-04",
    "2027-05-05",
    "2027-06-09",
    "2027-09-15",
    "2027-10-01",
    "2027-10-04",
    "2027-10-05",
    "2027-10-06",
    "2027-10-07"
  ],
  "notify": {}
}

export const publishedPrices: Price[] = [
  {
    "model": "deepseek-official/deepseek-flash",
    "input": 0.3,
    "output": 1.2,
    "cached": 0.006,
    "offPeak": 0.5
  },
  {
    "model": "deepseek-official/deepseek-v4-pro",
    "input": 1.32,
    "output": 3.96,
    "cached": 0.044,
    "offPeak": 0.5
  },
  {
    "model": "deepseek-account/deepseek-flash",
    "input": 0.3,
    "output": 1.2,
    "cached": 0.006,
    "offPeak": 0.5
  },
  {
    "model": "deepseek-account/deepseek-v4-pro",
    "input": 1.32,
    "output": 3.96,
    "cached": 0.044,
    "offPeak": 0.5
  }
]

export const pricesDate = "2027-01-02"

export const settingRanges = {
  maxContinues: [0,1000],
  maxRuns: [1,10000],
  history: [1,100000000],
  maxDepth: [1,64],
  maxActiveSubagents: [1,1024],
  readyTimeoutMs: [1000,600000],
  maxWaitMs: [1000,3600000],
  maxLetters: [1,100000],
  maxHops: [1,100000],
} as const

export const limits = {
  "lanes": 128,
  "attachmentBytes": 268435456,
  "uploadBytes": 20971520,
  "cardFiles": 50,
  "routeBodyBytes": 25165824,
  "defaultConcurrency": 16,
  "defaultLoopMax": 5,
  "defaultMaxSteps": 100000,
  "defaultMaxTurns": 100,
  "defaultRepairs": 2,
  "doneMarker": "[[FLOW:DONE]]"
}

export const hostOnlyMethods: string[] = ["host.hello","host.configure","host.notice","host.warn","budget.check","agent.place","request.admit","request.news","switch.run","watch.open","watch.close"]

export const replacedPlugins: { name: Rival; row: string | null }[] = [
  {
    "name": "dsh-flow-queue",
    "row": "flow-queue"
  },
  {
    "name": "dsh-pipeline",
    "row": "pipeline"
  },
  {
    "name": "dsh-three-level-agent",
    "row": "three-level-agent"
  },
  {
    "name": "dsh-model-interruption-notifier",
    "row": "model-interruption-notifier"
  },
  {
    "name": "dsh-plugin-question-attachments",
    "row": null
  }
]

export const timeUnits = {
  ms: 1,
  s: 1000,
  m: 60000,
  h: 3600000,
  d: 86400000,
}

export const impliedMethods = {
  withBody: "POST",
  withoutBody: "GET",
}

export const valueNames: string[] = ["input","up","last","run","flow","item","index","error","usage","trigger"]

export const commonFilters: string[] = ["default","length","lower","upper","title","capitalize","trim","replace","join","split","lines","first","last","list","map","select","reject","selectattr","rejectattr","sort","unique","reverse","sum","min","max","round","int","float","string","items","tojson","fromjson","format","indent","batch","groupby","flatten","fromyaml","toyaml","regex_search","regex_findall","regex_replace","date","dateadd","fromdate","timestamp"]

export const kindsThatAskAModel: Step['kind'][] = ["prompt","fanout","agent"]

export const allPorts: Port[] = ["next","then","else","again","exit","exhausted","reject","error"]

export const portsByKind: Record<Step['kind'], Port[]> = {
  prompt: ["next","error"],
  model: ["next","error"],
  command: ["next","error"],
  branch: ["then","else","error"],
  loop: ["again","exit","exhausted","error"],
  fail: [],
  checkpoint: ["next","reject","error"],
  fanout: ["next","error"],
  send: ["next","error"],
  wait: ["next","error"],
  sleep: ["next","error"],
  input: ["next","error"],
  output: ["next","error"],
  exec: ["next","error"],
  fetch: ["next","error"],
  transform: ["next","error"],
  agent: ["next","error"],
  call: ["next","error"],
  each: ["next","error"],
  block: ["next","error"],
  read: ["next","error"],
  write: ["next","error"],
  apply: ["next","error"],
}

export const outputsByKind: Partial<Record<Step['kind'], Record<string, JsonValue>>> = {
  prompt: {"text":"","toolErrors":[],"jobs":null},
  command: {"text":"","toolErrors":[],"jobs":null},
  checkpoint: {},
  fanout: {"text":"","lanes":[]},
  wait: {"text":"","state":null},
  input: {},
  output: {},
  exec: {"exitCode":0,"stdout":"","stderr":"","output":"","text":""},
  fetch: {"status":200,"ok":true,"body":"{}","json":{},"headers":{},"path":null},
  transform: {},
  agent: {"output":"","data":null,"verdict":null,"toolErrors":[],"jobs":null},
  call: {},
  each: {"results":[],"failed":[],"rows":[]},
  block: {},
  read: {"path":"","text":"","data":{},"rows":[],"columns":[],"title":"","files":[]},
  write: {"path":"","bytes":0,"count":null},
  apply: {"files":[],"changes":null,"branch":null,"commit":null},
}
