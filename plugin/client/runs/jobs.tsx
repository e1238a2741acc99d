// What a run and a step say of their jobs on workers.
import type { ReactNode } from 'react'
import type { Run, Visit } from '../../protocol.generated.ts'
import { askAboutQueues, Button, call, isActive, jobText, Notice, phrases, said } from '../shared/index.ts'
import { isOver } from './facts.ts'

const t = phrases({
  left: ['Jobs that may still be at work on workers: {count}', '可能还有 {count} 个作业在工作机上运行'],
  leftHint: ['Resume takes their results, and Stop cancels them.', '继续运行会取回结果，停止会取消它们。'],
  cancel: ['Cancel them', '取消这些作业'],
  allow: ['Allow queues…', '允许使用队列…'],
  queue: ['Queue', '队列'],
  worker: ['Worker', '工作机'],
})

export function RunJobs({ run }: { run: Run }): ReactNode {
  if (!run.jobs) return null
  const trouble = run.jobs.trouble && said(run.jobs.trouble)
  if (isActive(run.state)) return trouble && <Notice tone="warn">{trouble}</Notice>
  const cancel = isOver(run) && (
    <Button small onClick={() => call('run.stop', { id: run.id })}>
      {t('cancel')}
    </Button>
  )
  return (
    <Notice tone="warn" title={t('left', { count: run.jobs.count })} actions={cancel}>
      {trouble ?? (!isOver(run) && t('leftHint'))}
    </Notice>
  )
}

export function VisitJob({ run, visit }: { run: Run; visit: Visit }): ReactNode {
  const { job, error } = visit
  if (job && ['noWorker', 'unreachable', 'unmerged'].includes(job.status.is)) {
    return <Notice tone="warn">{jobText(visit)}</Notice>
  }
  if (error?.code !== 'queue-not-allowed') return null
  return (
    <div>
      <Button small onClick={() => askAboutQueues({ fault: error, flow: { run: run.id }, mayRunHere: false })}>
        {t('allow')}
      </Button>
    </div>
  )
}

export const jobFacts = ({ job }: Visit): [string, string | undefined][] => [
  [t('queue'), job?.queue],
  [t('worker'), job?.worker],
]
