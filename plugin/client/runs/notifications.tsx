import { useEffect } from 'react'
import type { Run } from '../../protocol.generated.ts'
import { attempt, call, navigate, outcomeLabel, Switch, said, toast, useStore, watch } from '../shared/index.ts'
import { flowName, isOver, UNFINISHED } from './facts.ts'
import { needsPerson } from './needs.ts'
import { notifying } from './notifying.ts'
import { t } from './words.ts'

const allowed = (): boolean => 'Notification' in window && Notification.permission === 'granted'

export function NotifySwitch() {
  const on = useStore(notifying) && allowed()
  async function turn(wanted: boolean): Promise<void> {
    if (wanted && 'Notification' in window) await Notification.requestPermission()
    if (wanted && !allowed()) toast(t('notifyBlocked'), 'bad')
    notifying.set(wanted && allowed())
  }
  return (
    <span title={t('notifyHint')}>
      <Switch checked={on} label={t('notify')} onChange={(wanted) => attempt(turn(wanted))} />
    </span>
  )
}

/** One key for each thing about a run that is worth a notification. */
function news(run: Run): string[] {
  if (isOver(run)) return run.state === 'stopped' ? [] : [`ended ${run.endedAt}`]
  return [
    ...run.checkpoints.map((checkpoint) => `${checkpoint.run} ${checkpoint.visit}`),
    ...run.questions,
    ...(run.state === 'paused' && run.reason ? [run.reason.code] : []),
  ]
}

function announce(run: Run): void {
  if (run.dry || !allowed()) return
  const headline = needsPerson(run) ? t('needsYou') : outcomeLabel(run.state, run.failedItems)
  // The tag makes one notification of the same news from several tabs, and of a whole batch.
  const notification = new Notification(`${flowName(run)}: ${headline}`, {
    body: run.reason ? said(run.reason) : '',
    tag: `turnwise ${run.batch ?? run.id} ${run.batch ? run.state : news(run)}`,
  })
  notification.onclick = () => {
    window.focus()
    navigate.run(run.id)
  }
}

function announceRuns(): () => void {
  const told = new Map<string, string[]>()
  const review = (run: Run, quietly: boolean): void => {
    const current = news(run)
    if (!quietly && current.some((key) => !told.get(run.id)?.includes(key))) announce(run)
    told.set(run.id, current)
  }

  // The newest runs, which may begin and end between two answers.
  let newest: number | undefined
  const stopNewest = watch('run.list', {}, (answer) => {
    if (!answer.ok) return
    const runs = answer.value
    for (const run of runs) review(run, newest === undefined || (run.createdAt < newest && !told.has(run.id)))
    newest ??= runs[0]?.createdAt ?? 0
  })

  // A long run may have left that list by the time it has news.
  let open: Run[] | undefined
  const stopOpen = watch('run.list', { states: UNFINISHED, limit: 200 }, (answer) => {
    if (!answer.ok) return
    const runs = answer.value
    for (const run of runs) review(run, !open)
    for (const { id } of open?.filter((run) => !runs.some((still) => still.id === run.id)) ?? []) {
      call('run.get', { id, since: Number.MAX_SAFE_INTEGER }).then(
        ({ run }) => review(run, false),
        () => told.delete(id),
      )
    }
    open = runs
  })

  return () => {
    stopNewest()
    stopOpen()
  }
}

export function Notifier() {
  useEffect(announceRuns, [])
  return null
}
