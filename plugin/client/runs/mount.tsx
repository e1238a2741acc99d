import { chunk } from '../panel/mount.tsx'
import {
  type Feature,
  guarded,
  lazyView,
  provide,
  queueQuestion,
  type SessionSlotProps,
  slot,
  useLive,
  useStore,
} from '../shell/index.ts'
import { notifying } from './notifying.ts'

const Dock = lazyView(chunk, 'Dock')
const Notifier = lazyView(chunk, 'Notifier')
const QueueDialog = lazyView(chunk, 'QueueDialog')

// These are on every page, so they load their code only when they have something to do.
function DockWhenNeeded({ sessionId }: SessionSlotProps) {
  const runs = useLive('run.list', { dock: sessionId }).value
  return runs?.length ? <Dock runs={runs} /> : null
}

const NotifierWhenOn = () => (useStore(notifying) ? <Notifier /> : null)

function QueueDialogWhenAsked() {
  const question = useStore(queueQuestion)
  return question ? <QueueDialog {...question} /> : null
}

export const runs: Feature = {
  needs: [],
  mount(ctx) {
    slot(ctx, 'conversation.input.dock', { id: 'turnwise-runs', order: 50 }, guarded(DockWhenNeeded))
    slot(ctx, 'shell.overlay', { id: 'turnwise-notifier' }, guarded(NotifierWhenOn))
    slot(ctx, 'shell.overlay', { id: 'turnwise-queues' }, guarded(QueueDialogWhenAsked))
    provide(ctx, {
      Attention: lazyView(chunk, 'Attention'),
      VisitDetails: lazyView(chunk, 'VisitDetails'),
    })
  },
}
