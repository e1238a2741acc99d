// What DSH's page already knows about each session, and keeps up to date by push.
import type { ReactNode } from 'react'
import {
  phrases,
  type SessionList,
  type SessionRow,
  type SessionStatus,
  type Store,
  service,
  type Tone,
  useStore,
} from '../shared/index.ts'

interface Route {
  provider: string
  model: string
}

declare module '../shell/dsh.ts' {
  interface SessionRow {
    projectionValues?: {
      tokenUsage?: Record<'uncachedInputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cacheWriteTokens', number>
      modelSelection?: { lastUsed: Route | null }
      modelInterruption?: object | null
      turnwiseStopped?: boolean
      subagentTiming?: { lastTurnCompleted?: boolean }
      subagentCatalog?: { id: string; label?: string }[]
    }
  }
}

const fixed = <T,>(value: T): Store<T> => ({ getSnapshot: () => value, subscribe: () => () => {} })
const NO_SESSIONS = fixed<SessionList>({ byId: {} })
const NO_STATUSES = fixed(new Map<string, SessionStatus>())

export const useSessionRows = (): SessionList['byId'] => useStore(service('sessions')?.list ?? NO_SESSIONS).byId
export const useStatuses = (): Map<string, SessionStatus> =>
  useStore(service('uiSession')?.sessionStatus ?? NO_STATUSES)

export function tokensOf(row: SessionRow | undefined): number | undefined {
  const usage = row?.projectionValues?.tokenUsage
  return usage && usage.uncachedInputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens
}

export function modelOf(row: SessionRow | undefined): string | undefined {
  const route = row?.projectionValues?.modelSelection?.lastUsed
  return route ? `${route.provider}/${route.model}` : undefined
}

const TONES = {
  running: 'accent',
  asking: 'warn',
  delegating: 'neutral',
  failed: 'bad',
  done: 'ok',
  stopped: 'neutral',
  idle: 'neutral',
  archived: 'warn',
  gone: 'bad',
} satisfies Record<string, Tone>

export type AgentState = keyof typeof TONES

export const agentStateLabel = phrases<AgentState>({
  running: ['Running', '运行中'],
  asking: ['Needs you', '等你回答'],
  delegating: ['Waiting', '等待中'],
  failed: ['Failed', '失败'],
  done: ['Done', '已完成'],
  stopped: ['Stopped', '已停止'],
  idle: ['Idle', '空闲'],
  archived: ['Archived', '已归档'],
  gone: ['Not found', '已不存在'],
})

export function stateOf(row: SessionRow, status: SessionStatus | undefined): AgentState {
  if (status?.pendingInteraction) return 'asking'
  if (status?.running ?? row.running) return 'running'
  if (row.projectionValues?.modelInterruption) return 'failed'
  const completed = row.origin === 'subagent' ? row.projectionValues?.subagentTiming?.lastTurnCompleted : undefined
  if (completed === undefined) return 'idle'
  return completed && !row.projectionValues?.turnwiseStopped ? 'done' : 'stopped'
}

export const StateDot = ({ state }: { state: AgentState }): ReactNode => (
  <span className="tw-agents-dot" data-tw-tone={TONES[state]} />
)
