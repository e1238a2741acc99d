// The services and events of DSH that Turnwise uses.

import type { IncomingMessage, ServerResponse } from 'node:http'
import type { JsonValue, Policy, SandboxMode } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import { CodedError } from '../fault.ts'
import type {
  Agent,
  Block,
  CallConfig,
  Goal,
  Header,
  LlmFailure,
  Message,
  Selection,
  Session,
  SessionEvent,
  Usage,
} from './types.ts'

export type Dispose = () => unknown
type Next<Value> = () => Promise<Value>

export interface Assembly {
  sections: { name: string; text: string; interpolate?: boolean }[]
  tools: { name: string }[]
  variables: Record<string, string | undefined>
}

export type StepDecision = { kind: 'enter'; messages: Message[] } | { kind: 'reject' }

export interface Limits {
  maxDepth: { get(): number }
  maxActiveSubagents: { get(): number }
}

/** A plugin row of the profile. */
export interface Row {
  id?: string
  name?: string
  config?: Record<string, JsonValue>
}

export interface StoredFile {
  name: string
  bytes: number
}

/** A question or an approval that waits for a person. */
export interface CardRequest {
  agent?: Agent
  signal?: AbortSignal
  callId?: string
  wait?: { callId?: string }
  /** Of a question. */
  questions?: { question: string }[]
  /** Of a request for approval. */
  toolName?: string
  reason?: string
}

interface CommandResult {
  kind: 'success' | 'error'
  text?: string
}

interface AgentSetup {
  agentOptions: Selection
  setup?(ctx: Context): void
}

interface NewSession {
  sessionId: string
  meta: Partial<Header>
  /** The events that it takes over from another session. */
  seed?: readonly object[]
  inheritedEventCount?: number
}

export interface AgentHandle {
  agent: Agent
  /** Unloads the agent and closes its log. */
  dispose(): Promise<void>
}

/** The files that one turn changed. */
export interface ChangeSummary {
  cwd: string
  files: { path: string }[]
  total: number
  snapshot?: object
}

export type StreamRequest = CallConfig & { sessionId?: string; purpose?: string; signal?: AbortSignal }

export type Chunk =
  | { type: 'text-delta'; text: string }
  | { type: 'usage'; usage: Usage }
  | { type: 'finish'; reason: { kind: string; failure?: LlmFailure } }

/** Every supported profile has these. */
interface CoreServices {
  agents: {
    get(id: string): Agent | undefined
    list(): Agent[]
    /** The agent whose turn the running code is part of. */
    currentInitiator(): Agent | undefined
    create(options: AgentSetup & NewSession): Promise<AgentHandle>
    resume(options: AgentSetup & { resumeSessionId: string }): Promise<AgentHandle>
  }
  sessions: { get(id: string): Session | undefined; flush(session: Session): Promise<boolean> }
  llm: {
    listModels(provider: string): Promise<{ id: string }[]>
    resolveModelInfo(provider: string, model: string): Promise<{ inputModalities?: string[] }>
    resolveCallConfig(config: CallConfig): Promise<CallConfig>
    stream(request: CallConfig & { system?: string; messages: object[]; signal: AbortSignal }): AsyncIterable<Chunk>
  }
  tools: {
    register(tool: {
      name: string
      description: string
      parameters: JsonValue
      output: { schema: object; render(args: JsonValue, value: JsonValue): Block[] }
      execute(args: JsonValue, call: { agent?: Agent; signal: AbortSignal }): Promise<JsonValue>
    }): Dispose
    guard(refusal: (call: { name: string; agent?: Agent }) => string | undefined): Dispose
  }
  systemPrompt: {
    getSectionOrder(name: string): number
    section(section: { name: string; order: number; text(context: { agent?: Agent }): string }): Dispose
  }
  profileContext: { name: string; dir: string; home: string; installAnchor: string }
  loader: { await(): Promise<void>; entries(): Iterable<{ disabled: boolean; options: Row }> }
}

export interface OptionalServices {
  agentDefaultModel: { currentSelection(): Selection }
  agentPresets: { resolve(): Promise<{ id: string }> }
  attachments: {
    saveImage(image: { data: Uint8Array; mediaType: string; name: string }): Promise<{ name?: string }>
    saveFile(file: { data: Uint8Array; name: string }): Promise<{ name?: string }>
    readImage(reference: object): Promise<{ data: Uint8Array }>
    readFileStream(reference: StoredFile): AsyncIterable<Uint8Array>
    imageLimits: { maxImageBytes: number; maxImagesPerMessage: number }
  }
  commands: {
    list(agent: Agent): JsonValue
    find(agent: Agent, name: string): object | undefined
    execute(agent: Agent, line: string, files: [], signal: AbortSignal): Promise<{ result: CommandResult } | undefined>
    register(command: {
      name: string
      description: string
      input: { hint: string }
      handler(call: { agent: Agent; rawInput: string }): Promise<CommandResult>
    }): Dispose
  }
  connection: { requestRejection?(request: IncomingMessage): number | undefined }
  fileReferences: { list(agent: Agent, query: string, signal: AbortSignal): Promise<JsonValue> }
  fileUploads: { resolve(agent: Agent, receiptId: string): StoredFile | undefined }
  goals: {
    get(agent: Agent): (Goal & { activation: 'armed' | 'disarmed' }) | undefined
    disarm(agent: Agent): void
    resume(agent: Agent, goal: { id: string; revision: number }): void
  }
  jobs: { list(session: string): { id: string }[]; kill(id: string, session: string, reason: string): void }
  kanban: Partial<
    Record<'getTicket' | 'getCard', (id: string) => Promise<JsonValue | undefined>> &
      Record<'addTicketComment' | 'addComment', (id: string, text: string) => Promise<unknown>>
  >
  launchEnvironment: {
    get(name: string): { source: 'process' | 'project-env' | 'user-env'; path?: string } | undefined
    getFrom(name: string, sources: ('process' | 'user-env')[]): { value: string } | undefined
  }
  permissionPresets: { defaultPreset: string; resolve(name: string): { sandbox: SandboxMode } }
  sandbox: {
    confine(argv: string[], policy: Policy & { sessionId?: string }, signal?: AbortSignal): Promise<{ argv: string[] }>
  }
  sandboxPolicy: { resolve(): Policy }
  sessionController: {
    create(request: { sessionId?: string; workspaceId?: string; cwd?: string }): Promise<{ sessionId: string }>
    follow(request: { address: { sessionId?: string; parentSessionId?: string } }, signal: AbortSignal): unknown
    resolveAgent(id: string): Promise<{ agent: Agent } | { error: Error }>
    modelCatalog(): Promise<JsonValue>
    agents?: { selectForNextRequest?(agent: Agent, selection: Selection): void }
  }
  sessionPersistence: { stat(id: string): Promise<{ revision: string } | undefined> }
  sessionProjections: { register(projection: object): Dispose }
  sessionQuery: {
    observeSession(
      id: string,
      options: { projectionMode: 'none' },
    ): Promise<Disposable & { header: Header; events: readonly SessionEvent[] }>
  }
  sessionSkillCatalog: { list(request: { sessionId: string }, signal: AbortSignal): Promise<JsonValue> }
  sessionTitle: { rename(session: Session, title: string): void }
  settings: { update(row: string, patch: object): Promise<void> }
  shell: { resolve(request: { env?: object; dshEnv?: Record<string, string> }): unknown }
  skills: {
    registerProvider(
      create: () => { name: string; list(lookup: { scope?: Agent }): Promise<object[]>; get(): Promise<object> },
    ): Dispose
  }
  subagents: {
    config?: Limits
    startActivation(spec: {
      provider: 'spawn'
      label: string
      childId: string
      delivery: 'caller'
      signal: AbortSignal
      request: { parent: Agent; prompt: Block[]; cwd: string; agentPreset?: string; agentOptions: CallConfig }
    }): Promise<unknown>
    prompt(
      request: {
        requestId: string
        parentSessionId: string
        childSessionId: string
        mode: 'continuable'
        delivery: 'queue'
        content: Block[]
      },
      signal: AbortSignal,
    ): Promise<unknown>
    drainChildren(parent: Agent, children: string[]): Promise<void>
    listDescendants(root: string): Promise<{ kind: string; id: string }[]>
  }
  webServer: {
    readonly host: string
    readonly port: number | undefined
    register(route: {
      kind: 'prefix'
      path: string
      handler(request: IncomingMessage, response: ServerResponse): Promise<void>
    }): Dispose
  }
  workingDirectory: { set(agent: Agent, path: string): Promise<string> }
  workspaceChanges: { summary(session: string, seq: number): ChangeSummary | undefined }
  workspaceRegistry: {
    archivedSessionIds: readonly string[]
    pinnedSessionIds: readonly string[]
    resolveByPath(path: string): Promise<{ id: string; attachSession(id: string): Promise<void> } | undefined>
    archiveSession(id: string): Promise<void>
    unarchiveSession(id: string): Promise<void>
  }
}

export interface Events {
  'session/event'(session: Session, event: SessionEvent): void
  'session/disposed'(session: Session): void
  'agent/created'(event: { agent: Agent }): void
  'agent/disposed'(event: { agent: Agent }): void
  'agent/status'(event: { agent: Agent; status: Agent['status'] }): void
  'agent/inbox/inserted'(event: { agent: Agent; message: Message }): void
  'agent/inbox/claimed'(event: { agent: Agent; message: Message }): void
  'agent/inbox/discarded'(event: { agent: Agent; message: Message }): void
  'agent/pre-step'(
    event: { agent: Agent; turn: number; step: number; messages: Message[] },
    next: Next<StepDecision>,
  ): Promise<StepDecision>
  'llm/stream'(request: StreamRequest, next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk>
  'agent/request'(event: { agent: Agent; signal: AbortSignal }, next: Next<CallConfig>): Promise<CallConfig>
  'agent/request-error'(
    event: { agent: Agent },
    next: Next<{ kind: 'retry' } | undefined>,
  ): Promise<{ kind: 'retry' } | undefined>
  'system-prompt/assemble'(assembly: Assembly, context: { agent?: Agent }, next: Next<Assembly>): Promise<Assembly>
  'approval/request'(request: CardRequest, next: Next<unknown>): Promise<unknown>
  'user-questions/request'(request: CardRequest, next: Next<unknown>): Promise<unknown>
  'goal/activation-changed'(event: { sessionId: string }): void
  'subagent/start'(event: { id: string }): void
  'subagent/end'(event: { id: string }): void
  'llm/adapters-updated'(): void
  'loader/volatile-update'(): void
  'app-boot/config-reload'(): void
  'plugin-manager/changed'(): void
}

export interface Context extends CoreServices {
  logger: { warn(message: string): void }
  fiber: { entry?: { options: Row } }
  get<Name extends keyof OptionalServices>(name: Name): OptionalServices[Name] | undefined
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: { prepend: boolean }): Dispose
  waterfall(name: 'workspace/session-activity', event: { sessionId: string }, last: Next<object[]>): Promise<object[]>
  effect(setUp: () => Dispose): Dispose
  /** Runs `use` for as long as the services exist. */
  inject<Name extends keyof OptionalServices>(
    names: Name[],
    use: (ctx: Context & Pick<OptionalServices, Name>) => void,
  ): { dispose: Dispose }
  plugin<Config>(plugin: new (ctx: Context, config: Config) => object, config: Config): unknown
  provide(name: string, service: object): Dispose
}

export const coreServices: (keyof CoreServices)[] = [
  'agents',
  'sessions',
  'llm',
  'tools',
  'systemPrompt',
  'profileContext',
  'loader',
]

/** In a waterfall, the listener outside all others has the last word. */
export const OUTERMOST = { prepend: true }

export function need<Name extends keyof OptionalServices>(ctx: Context, name: Name): OptionalServices[Name] {
  const service = ctx.get(name)
  if (service) return service
  throw new CodedError('service-unavailable', words.noService({ name }))
}
