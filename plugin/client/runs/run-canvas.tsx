import { type ReactNode, useMemo, useState } from 'react'
import type { Flow, Run } from '../../protocol.generated.ts'
import { FlowEditor, QueryFault, Select, useSnapshot } from '../shared/index.ts'
import { revisionLabel } from './facts.ts'
import { t } from './words.ts'

/** The run's flow with the path taken, or the flow as it was before an edit. */
export function RunCanvas({ run: { id, revision: last = 0 }, latest }: { run: Run; latest: Flow }): ReactNode {
  const [earlier, setEarlier] = useState<number>()
  const { value, error } = useSnapshot('run.flow', earlier === undefined ? null : { id, revision: earlier })
  const flow = value ?? latest
  // The editor follows only a later revision of its source.
  const source = useMemo(
    () => ({ key: `run:${id}`, revision: Date.now(), document: { text: '', flow, problems: [], variables: [] } }),
    [id, flow],
  )
  const options = Array.from({ length: last + 1 }, (_, at) => ({ value: String(at), label: revisionLabel(at) }))
  const picker = last > 0 && (
    <Select
      aria-label={t('revisionShown')}
      className="tw-runs-revision"
      options={options}
      value={String(earlier ?? last)}
      onChange={(chosen) => setEarlier(Number(chosen) === last ? undefined : Number(chosen))}
    />
  )
  return <FlowEditor source={source} run={id} readOnly toolbar={picker} notices={<QueryFault error={error} />} />
}
