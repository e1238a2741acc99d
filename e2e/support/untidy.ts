// These mirror crates/testkit/src/model/untidy, which documents each field and habit.

export type Habit =
  | 'reasoning'
  | 'think-tags'
  | 'preamble'
  | 'draft'
  | 'wrapping'
  | 'remark'
  | 'unclear'
  | 'subagent'
  | 'nested-subagent'
  | 'message'
  | 'goal'
  | 'slow-command'
  | 'server'
  | 'late-job'
  | 'cut-text'
  | 'cut-call'
  | 'cut-reasoning'
  | 'dropped-stream'
  | 'passing-error'
  | 'full-context'
  | LastingHabit

export type LastingHabit = 'refusal' | 'outage' | 'never-clear' | 'never-ends' | 'blocked-goal'

export interface Job {
  asked: string
  work?: { name: string; args: object }[]
  answer: { text: string } | { json: unknown } | { decision: boolean } | { verdict: object }
}

export interface Untidy {
  /** Left out, the model takes every conversation. */
  mark?: string
  seed: number
  jobs: Job[]
  only?: Habit[]
}

export interface UntidyRecord {
  habits: Habit[]
  faults: { habit: LastingHabit; words: string | null }[]
  hiccups: string[]
  answers: Record<string, string>
}

/** Work that is one shell command. */
export const shell = (command: string): Job['work'] => [{ name: 'bash', args: { command, description: 'Do the work' } }]
