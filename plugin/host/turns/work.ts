import type { ModelChoice, Tokens } from '../../protocol.generated.ts'
import type { Engine } from '../engine/engine.ts'
import { addUsage, type Ending, type Turn, type UsageByModel } from './turn.ts'

/** One operation under way. */
export class Work {
  /** It has reached a session or a model, so it outlives the engine that asked for it. */
  begun = false
  finished = false
  /** Why it was called off. */
  halted?: Ending
  choice: ModelChoice = {}
  /** Those of the operation's own agent. */
  readonly turns: Turn[] = []
  /** With that of the subagents below. */
  readonly usage: UsageByModel = {}
  private readonly controller = new AbortController()
  readonly signal = this.controller.signal

  constructor(
    readonly id: string,
    private readonly engine: Engine,
    private readonly metered: boolean,
  ) {}

  halt(ending: Ending): void {
    this.halted ??= ending
    this.controller.abort()
  }

  onHalt(act: (ending: Ending) => void): void {
    if (this.halted) act(this.halted)
    else this.signal.addEventListener('abort', () => this.onHalt(act))
  }

  used(model: string, tokens: Tokens): void {
    addUsage(this.usage, model, tokens)
    this.engine.tell({ type: 'used', op: this.id, model, tokens })
  }

  /** Halts unless the budget allows another request. Nothing is spent on an answer that never came. */
  async checkBudget(model: string): Promise<void> {
    if (!this.metered) return
    const ask = () => this.engine.call('budget.check', { op: this.id, model })
    try {
      // The second question waits for an engine that died under the first.
      if (!(await ask().catch(ask))) this.halt({ end: 'cancelled' })
    } catch {
      this.halt({ end: 'interrupted' })
    }
  }
}
