// Asks whether a flow may use its queues of workers, or is to run on this machine.
import { type ReactNode, useState } from 'react'
import type { FlowQueues } from '../../protocol.generated.ts'
import {
  Button,
  call,
  common,
  Dialog,
  FaultNotice,
  Field,
  Input,
  phrases,
  type QueueChoice,
  type QueueQuestion,
  useSnapshot,
  ValueView,
} from '../shared/index.ts'

const t = phrases({
  title: ['This flow runs commands on workers', '此流程要在工作机上运行命令'],
  risk: [
    "A worker runs commands outside the sandbox, with its own secrets, on the workspace's files as they are then. The permission lasts until the flow changes.",
    '工作机在沙箱之外运行命令，使用它自己的密钥和工作区当时的文件。流程一经修改，许可即失效。',
  ],
  untitled: ['The flow', '此流程'],
  uses: ['{flow} uses {queues}', '{flow} 使用 {queues}'],
  computed: ['Queues that {written} may come to', '{written} 可以取的队列'],
  computedHint: ['Separate them with spaces. Any other is refused.', '以空格分隔，其他队列一律拒绝。'],
  allow: ['Allow', '允许'],
  runHere: ['Run here', '在本机运行'],
})

type Props = QueueQuestion & { answer(choice: QueueChoice): void }

export function QueueDialog({ fault, flow, mayRunHere, answer }: Props): ReactNode {
  const needsAllowing = fault.code === 'queue-not-allowed'
  // The person allows what they were shown. If an agent edits it meanwhile, its key no longer fits.
  const { value: flows, error } = useSnapshot('queues.list', flow, '')
  const [typed, setTyped] = useState<Record<string, string>>({})
  const typedFor = ({ key, named, allowed }: FlowQueues): string =>
    typed[key] ?? allowed.filter((queue) => !named.includes(queue)).join(' ')
  const queuesFor = (one: FlowQueues): string[] => [...one.named, ...(typedFor(one).match(/[^\s,，]+/g) ?? [])]
  const isComplete = flows?.every((one) => queuesFor(one).length > 0) === true

  async function submit(): Promise<void> {
    if (!needsAllowing) return answer('local')
    if (!isComplete) return
    for (const one of flows ?? []) await call('queues.allow', { key: one.key, queues: queuesFor(one) })
    answer('allowed')
  }

  return (
    <Dialog
      wide={needsAllowing}
      title={t('title')}
      onSubmit={submit}
      onClose={() => answer('cancelled')}
      footer={
        <>
          <Button onClick={() => answer('cancelled')}>{common('cancel')}</Button>
          {needsAllowing && mayRunHere && <Button onClick={() => answer('local')}>{t('runHere')}</Button>}
          <Button type="submit" variant="primary" disabled={needsAllowing && !isComplete}>
            {t(needsAllowing ? 'allow' : 'runHere')}
          </Button>
        </>
      }
    >
      {needsAllowing ? <p>{t('risk')}</p> : <FaultNotice fault={fault} tone="warn" />}
      {needsAllowing && error && <FaultNotice fault={error} />}
      {needsAllowing &&
        flows?.map((one) => (
          <div key={one.key} className="tw-stack">
            <strong>
              {t('uses', { flow: one.name || t('untitled'), queues: [...one.named, ...one.computed].join(', ') })}
            </strong>
            {one.computed.length > 0 && (
              <Field label={t('computed', { written: one.computed.join(', ') })} hint={t('computedHint')}>
                <Input value={typedFor(one)} onChange={(text) => setTyped({ ...typed, [one.key]: text })} />
              </Field>
            )}
            <ValueView value={one.text} />
          </div>
        ))}
    </Dialog>
  )
}
