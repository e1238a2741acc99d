import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, type Page } from '@playwright/test'
import type { FailedTurns } from '../../plugin/protocol.generated.ts'
import { Model } from './model.ts'
import { Stream } from './stream.ts'
import { setting, Testkit } from './testkit.ts'

type Files = Record<string, string | Uint8Array>
type Outcome<Value> = { ok: true; value: Value } | { ok: false; error: { code: string; message: string } }

export interface StartOptions {
  /** Rows for the profile's patch file, such as `{ id: 'turnwise', config: {} }`. */
  patch?: object[]
  env?: Record<string, string>
  /** Files to write first, by their path in the DSH home. */
  files?: Files
}

export interface Session {
  id: string
  cwd: string
}

export interface SessionEvent {
  type: string
  seq: number
  time: number
  data: { source?: { rpcId?: string }; reason?: { kind: string } }
}

const QUICKLY = { intervals: [20, 50, 100], timeout: 60_000 }

const idOf = (session: Session | string): string => (typeof session === 'string' ? session : session.id)

function unwrap<Value>(what: string, outcome: Outcome<Value>): Value {
  if (outcome.ok) return outcome.value
  const { code, message } = outcome.error
  throw Object.assign(new Error(), outcome.error, { message: `${what}: ${code}: ${message}` })
}

function write(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
}

/** Real DSH in a home of its own, with the packed plugin installed and a scripted model. */
export class Dsh {
  readonly model: Model
  /** The origin, such as `http://127.0.0.1:4000`. It stays the same over restarts. */
  url = ''
  private cookie = ''
  private env: Record<string, string> = {}
  private readonly streams: Stream[] = []

  private constructor(
    readonly home: string,
    private readonly testkit: Testkit,
  ) {
    this.model = new Model(testkit)
  }

  /** Makes the home without starting DSH. The home and the workspaces lie somewhere `under` that folder. */
  static async create(under = tmpdir()): Promise<Dsh> {
    const home = join(realpathSync(mkdtempSync(join(under, 'turnwise-e2e-'))), 'home')
    cpSync(setting('TESTKIT_TEMPLATE'), home, { recursive: true, verbatimSymlinks: true })
    const dsh = new Dsh(home, await Testkit.start(home))
    // Loaded from the checkout, it would count as a second copy of our package.
    const probe = join(home, 'probe.mjs')
    cpSync(new URL('probe.js', import.meta.url), probe)
    await dsh.patch([{ insert: [{ id: 'probe', name: probe }] }])
    return dsh
  }

  /** Options add to those of earlier starts. */
  async start({ patch = [], env = {}, files = {} }: StartOptions = {}): Promise<void> {
    write(this.home, files)
    await this.patch(patch)
    Object.assign(this.env, env)
    const port = this.url ? Number(new URL(this.url).port) : 0
    const loginUrl = await this.testkit.order<string>('start', { port, env: this.env })
    this.url = new URL(loginUrl).origin
    const login = await fetch(loginUrl, { redirect: 'manual' })
    this.cookie = login.headers.getSetCookie()[0]?.split(';')[0] ?? ''
  }

  /** A clean shutdown. */
  stop(): Promise<void> {
    return this.testkit.order('stop')
  }

  /** SIGKILL, for DSH alone. */
  kill(): Promise<void> {
    return this.testkit.order('kill')
  }

  async restart(options?: StartOptions): Promise<void> {
    await this.stop()
    await this.start(options)
  }

  pids(): Promise<{ dsh: number; engine: number | null }> {
    return this.testkit.order('pids')
  }

  /** Starts a Temporal server for as long as this home lasts, and gives its address. */
  startTemporal(): Promise<string> {
    return this.testkit.order('temporal')
  }

  async killEngine(): Promise<void> {
    const { engine } = await this.pids()
    if (!engine) throw new Error('The engine is not running')
    process.kill(engine, 'SIGKILL')
  }

  patch(rows: object[], profile = 'web'): Promise<void> {
    return this.testkit.order('patch', { profile, rows })
  }

  /** Installs the tarball into another profile. */
  install(profile: string, tarball = setting('TESTKIT_TARBALL')): Promise<void> {
    return this.testkit.order('install', { profile, tarball })
  }

  /** Runs the `dsh` command on this home. The caller ends it. */
  async spawn(args: string[], cwd = this.folder()): Promise<ChildProcessWithoutNullStreams> {
    const { program, env } = await this.testkit.order<{ program: string; env: object }>('launcher')
    return spawn(program, args, { cwd, env: { ...process.env, TURNWISE_HOME: undefined, ...env } })
  }

  /** Runs the `turnwise` command on this home's store, with this DSH for model steps. */
  async turnwise(args: string[], cwd: string, variables: object = {}): Promise<ChildProcessWithoutNullStreams> {
    const { program, env } = await this.testkit.order<{ program: string; env: object }>('launcher')
    const own = { TURNWISE_HOME: undefined, TURNWISE_DSH: program, TURNWISE_LANG: 'en' }
    return spawn(setting('TESTKIT_ENGINE'), args, { cwd, env: { ...process.env, ...own, ...env, ...variables } })
  }

  /** What DSH and the engine have printed. */
  log(): string {
    const path = join(this.home, 'dsh.log')
    return existsSync(path) ? readFileSync(path, 'utf8') : ''
  }

  /** An HTTP request to DSH, logged in unless `login` is false. `json` makes it a POST of that value. */
  fetch(
    path: string,
    { login = true, json, ...init }: RequestInit & { login?: boolean; json?: unknown } = {},
  ): Promise<Response> {
    const headers = new Headers(init.headers)
    if (login) headers.set('cookie', this.cookie)
    if (json !== undefined) headers.set('content-type', 'application/json')
    const post = json === undefined ? {} : { method: 'POST', body: JSON.stringify(json) }
    return fetch(new URL(path, this.url), { ...post, ...init, headers })
  }

  /** Calls DSH's own API; `args` is keyed by parameter name. A refusal throws an error with its `code`. */
  async rpc<Value = unknown>(method: string, args: object = {}): Promise<Value> {
    const json = { type: 'client-request', rpcId: randomUUID(), method, payload: { args } }
    const response = await this.fetch(`/api/${method}`, { json })
    if (!response.ok) throw new Error(`${method}: HTTP ${response.status}: ${await response.text()}`)
    return unwrap(method, (await response.json()).result)
  }

  /** Calls a method of the engine. A refusal throws an error with its `code`. */
  async call<Value = unknown>(method: string, params: unknown = {}): Promise<Value> {
    return unwrap(method, await this.rpc<Outcome<Value>>('turnwise/call', { request: { method, params } }))
  }

  /** Subscribes to the engine as the page does, until the end of the test. */
  async watch(method: string, params: unknown = {}): Promise<Stream> {
    const stream = await Stream.open(this.url, this.cookie, 'turnwise/watch', { request: { method, params } })
    this.streams.push(stream)
    return stream
  }

  /** A fresh folder outside the home that goes away with it. */
  folder(files: Files = {}): string {
    const folder = mkdtempSync(join(dirname(this.home), 'work-'))
    write(folder, files)
    return folder
  }

  /** A blank session, in a fresh workspace holding `files` unless `cwd` names one. */
  async newSession({ files, cwd = this.folder(files) }: { files?: Files; cwd?: string } = {}): Promise<Session> {
    const { workspace } = await this.rpc<{ workspace: { workspaceId: string } }>('workspace/create', {
      request: { path: cwd },
    })
    const { sessionId } = await this.rpc<{ sessionId: string }>('session/create', {
      request: { workspaceId: workspace.workspaceId },
    })
    return { id: sessionId, cwd }
  }

  /** A person's pick in the model menu. DSH also saves it as the default, which this undoes for later tests. */
  async selectModel(session: Session | string, provider: string, model: string): Promise<void> {
    const catalog = await this.rpc<{ default: object }>('session/modelCatalog')
    await this.rpc('session/selectModel', { request: { sessionId: idOf(session), provider, model } })
    await this.rpc('session/selectModel', { request: { sessionId: (await this.newSession()).id, ...catalog.default } })
  }

  /** Sends a person's message and returns its request id, without waiting for the turn. */
  async prompt(session: Session | string, text: string): Promise<string> {
    const requestId = randomUUID()
    await this.rpc('session/prompt', {
      request: { requestId, sessionId: idOf(session), mode: 'queue', content: [{ type: 'text', text }] },
    })
    return requestId
  }

  /** Sends a person's message and returns the `turn/end` event of its turn. */
  async turn(session: Session | string, text: string): Promise<SessionEvent> {
    const requestId = await this.prompt(session, text)
    let end: SessionEvent | undefined
    const ended = async () => {
      const events = await this.events(session)
      const sent = events.find((event) => event.type === 'user/message' && event.data.source?.rpcId === requestId)
      end = sent && events.find((event) => event.type === 'turn/end' && event.seq > sent.seq)
      return end
    }
    await expect.poll(ended, { ...QUICKLY, message: `the turn for "${text}" ends` }).toBeDefined()
    return end as SessionEvent
  }

  /** A person's click on Stop. */
  async cancel(session: Session | string): Promise<void> {
    await this.rpc('session/cancel', { request: { sessionId: idOf(session) } })
  }

  /** The log of a session or subagent, or its events of one type. Reading does not wake it. */
  async events(session: Session | string, type?: string): Promise<SessionEvent[]> {
    const events = await this.probe<SessionEvent[]>('events', { session: idOf(session) })
    return events.filter((event) => !type || event.type === type)
  }

  /** Sends one order of probe.js. */
  async probe<Value>(order: string, fields: object): Promise<Value> {
    const response = await this.fetch('/api/probe', { json: { do: order, ...fields } })
    if (!response.ok) throw new Error(`probe ${order} ${JSON.stringify(fields)}: ${await response.text()}`)
    return response.json()
  }

  async login(page: Page): Promise<void> {
    const [name = '', value = ''] = this.cookie.split(/=(.*)/)
    await page.context().addCookies([{ name, value, url: this.url }])
  }

  /** Loads DSH in `page`, showing `session` or else a fresh one, which it returns. */
  async open(page: Page, session?: Session): Promise<Session> {
    const shown = session ?? (await this.newSession())
    await this.login(page)
    // DSH keeps the current session in local storage, which only a page of its origin can write.
    const blank = `${this.url}/blank-page`
    await page.route(
      blank,
      (route) => route.fulfill({ contentType: 'text/html', body: '<link rel=icon href=data:,>' }),
      { times: 1 },
    )
    await page.goto(blank)
    await page.evaluate(
      (sessionId) => localStorage.setItem('dsh.sessions.current', JSON.stringify({ sessionId })),
      shown.id,
    )
    await page.goto(this.url)
    await page.locator('[data-slot="conversation.input.dock"]').waitFor({ state: 'attached', timeout: 60_000 })
    return shown
  }

  /** Clears what one test scripted and opened. */
  async reset(): Promise<void> {
    for (const stream of this.streams.splice(0)) stream.close()
    await this.model.reset()
  }

  /** A failed turn would otherwise be continued during a later test, or put its card over that test's page. */
  async dismissFailures(): Promise<void> {
    const { turns } = await this.call<FailedTurns>('recovery.list')
    for (const { session, seq } of turns) await this.call('recovery.dismiss', { session, seq })
  }

  async close(): Promise<void> {
    await this.testkit.close()
    rmSync(dirname(this.home), { recursive: true, force: true, maxRetries: 10 })
  }
}
