import { useState } from 'react'
import { Badge, call, type Parts, Surface, useLive } from '../shared/index.ts'
import { FlowCard } from './flow-card.tsx'
import { LoadDialog } from './load-from-library.tsx'
import { css } from './style.ts'
import { t } from './words.ts'

export function Starters({ session }: Parts['Starters']) {
  const builtin = useLive('library.list', {}).value?.filter((entry) => entry.builtin)
  const examples = useLive('library.examples', {}).value
  const [loading, setLoading] = useState<string>()
  return (
    <Surface css={css} className="tw-library-starters">
      <ul className="tw-library-grid" aria-label={t('examples')}>
        {builtin?.map((flow) => (
          <FlowCard
            key={flow.id}
            flow={flow}
            action={<Badge>{t('builtin')}</Badge>}
            onOpen={() => setLoading(flow.id)}
          />
        ))}
        {examples?.map((flow) => (
          <FlowCard
            key={flow.id}
            flow={flow}
            action={<Badge>{t('example')}</Badge>}
            onOpen={() =>
              call('library.addExamples', { ids: flow.needs }).then(() =>
                call('session.save', { session, source: { text: flow.text } }),
              )
            }
          />
        ))}
      </ul>
      {loading && <LoadDialog session={session} id={loading} onClose={() => setLoading(undefined)} />}
    </Surface>
  )
}
