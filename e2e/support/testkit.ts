import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

/** A path that `cargo xtask` passes to the tests. */
export function setting(name: 'TESTKIT' | `TESTKIT_${'TARBALL' | 'TEMPLATE' | 'ENGINE' | 'WORKER' | 'XTASK'}`): string {
  const value = process.env[name]
  if (!value) throw new Error(`${name} is not set. Run these tests with \`cargo xtask e2e\`.`)
  return value
}

/** A `testkit serve` process: one scripted model and one DSH home. */
export class Testkit {
  private constructor(
    private readonly child: ChildProcess,
    private readonly url: string,
  ) {}

  static async start(home: string): Promise<Testkit> {
    const child = spawn(setting('TESTKIT'), ['--home', home, 'serve'], { stdio: ['pipe', 'pipe', 'inherit'] })
    for await (const url of createInterface(child.stdout)) return new Testkit(child, url)
    throw new Error('testkit ended before it listened')
  }

  /** Sends one `Order` of crates/testkit/src/control.rs. */
  async order<Answer = void>(name: string, fields: object = {}, signal?: AbortSignal): Promise<Answer> {
    const body = JSON.stringify({ do: name, ...fields })
    const response = await fetch(this.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
      signal,
    })
    if (!response.ok) throw new Error(`testkit ${name}: ${await response.text()}`)
    return response.json()
  }

  /** Ends the process, and its DSH with it. */
  async close(): Promise<void> {
    this.child.stdin?.end()
    if (this.child.exitCode === null && this.child.signalCode === null) await once(this.child, 'exit')
  }
}
