import { isOutage, said, watch } from 'dsh-turnwise/client'
import { useEffect, useState } from 'react'
import {
  type Fault,
  type JsonValue,
  outputsByKind,
  type Run,
  type RunState,
  type Step,
  type Visit,
  type VisitView,
} from '../../protocol.generated.ts'
import { formatTime } from './format.tsx'
import { stateTone, type Tone } from './status.tsx'
import { phrases } from './words.ts'

const t = phrases({
  checkpoint: ['Waiting for your decision', '等待你的决定'],
  person: ['Waiting for a person', '等待人工处理'],
  session: ['Waiting for its turn in the session', '等待会话空闲'],
  reply: ['Waiting for a reply', '等待回复'],
  retry: ['Next attempt at {time}', '将于 {time} 重试'],
  sleep: ['Sleeping until {time}', '休眠至 {time}'],
  window: ['Waiting for its window until {time}', '等待时间窗口，将于 {time} 开放'],
  capacity: ['Waiting for a free subagent', '等待空闲的子智能体'],
  waitsForWorker: ['Waiting for a worker on {queue}', '正在等待队列 {queue} 的工作机'],
  noWorker: ['No worker is listening on {queue}', '没有工作机在监听队列 {queue}'],
  onWorker: ['On worker {worker}', '正在工作机 {worker} 上运行'],
  outOfReach: ['Out of reach, and may be at work: {why}', '联系不上，可能仍在运行：{why}'],
  finishedUnmerged: [
    'Its command had finished on worker {worker}, but its result and changes were not taken',
    '命令已在工作机 {worker} 上运行完，但没有取回结果和改动',
  ],
  cutOffUnmerged: [
    'Cut off on worker {worker}, and its changes were not taken',
    '在工作机 {worker} 上被中断，没有取回改动',
  ],
  lanesDone: ['{done} of {total} done', '已完成 {done}/{total}'],
  lanesFailed: ['{count} failed', '{count} 项失败'],
})

export function holdText({ hold }: Visit): string | undefined {
  if (hold?.for === 'retry') return t('retry', { time: formatTime(hold.at) })
  if (hold?.for === 'sleep') return t('sleep', { time: formatTime(hold.until) })
  if (hold?.for === 'window') return t('window', { time: formatTime(hold.until) })
  return hold && t(hold.for)
}

/** Where the visit's job is, until that has ended. */
export function jobText({ job }: Visit): string | undefined {
  if (!job) return undefined
  const { status, queue } = job
  if (status.is === 'sending' || status.is === 'queued') return t('waitsForWorker', { queue })
  if (status.is === 'noWorker') return t('noWorker', { queue })
  if (status.is === 'working') return t('onWorker', { worker: status.worker })
  if (status.is === 'unmerged')
    return t(status.finished ? 'finishedUnmerged' : 'cutOffUnmerged', { worker: status.worker })
  return status.is === 'unreachable' ? t('outOfReach', { why: said(status.fault) }) : undefined
}

/** The items and lanes that failed in a visit: its own, and those of the run that it called. */
export const failedItemsOf = ({ lanes, failedItems }: Visit): number => (lanes?.failed ?? 0) + (failedItems ?? 0)

export function visitTone(visit: Visit): Tone {
  if (visit.skipped) return 'neutral'
  return visit.state === 'done' && failedItemsOf(visit) ? 'warn' : stateTone(visit.state)
}

export function laneText({ lanes, failedItems }: Visit): string | undefined {
  if (!lanes) return failedItems ? t('lanesFailed', { count: failedItems }) : undefined
  const done = t('lanesDone', { done: lanes.done, total: lanes.total })
  return lanes.failed ? `${done} · ${t('lanesFailed', { count: lanes.failed })}` : done
}

/** The fixed keys of the step's output, with blank values. Undefined if it has no output. */
export function blankOutput(step: Step): Record<string, JsonValue> | undefined {
  const condition = step.kind === 'branch' ? step.if : step.kind === 'loop' ? step.until : undefined
  return condition?.as_output ? { text: '' } : outputsByKind[step.kind]
}

export interface LiveRun {
  run?: Run
  /** In the order of their ids. One that did not change keeps its identity. */
  visits: VisitView[]
  error?: Fault
}

const NO_RUN: LiveRun = { visits: [] }

export const isActive = (state: RunState | undefined): boolean =>
  state === 'queued' || state === 'running' || state === 'waiting'

/** A run's flow and output change only when it is edited, is resumed or ends. */
export const stageOf = (run: Run | undefined): string =>
  `${run?.state} ${run?.workedMs} ${run?.endedAt} ${run?.revision}`

export function useRun(id: string | undefined): LiveRun {
  const [held, setHeld] = useState<LiveRun & { id?: string }>(NO_RUN)
  useEffect(() => {
    if (!id) return
    const byId = new Map<number, VisitView>()
    let latest = NO_RUN
    return watch('run.get', { id }, (answer) => {
      if (answer.ok) {
        const { run, visits } = answer.value
        for (const visit of visits) byId.set(visit.id, visit)
        latest = { run, visits: visits.length ? [...byId.values()].sort((a, b) => a.id - b.id) : latest.visits }
      } else {
        latest = { ...(isOutage(answer.error) ? latest : NO_RUN), error: answer.error }
      }
      setHeld({ ...latest, id })
    })
  }, [id])
  return held.id === id ? held : NO_RUN
}
