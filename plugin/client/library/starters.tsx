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
        {builtin?.map(({ id, name, description }) => (
          <FlowCard
            key={id}
            name={name}
            description={description}
            action={<Badge>{t('builtin')}</Badge>}
            onOpen={() => setLoading(id)}
          />
        ))}
        {examples?.map(({ id, name, description, text, needs }) => (
          <FlowCard
            key={id}
            name={name}
            description={description}
            action={<Badge>{t('example')}</Badge>}
            onOpen={() =>
              call('library.addExamples', { ids: needs }).then(() =>
                call('session.save', { session, source: { text } }),
              )
            }
          />
        ))}
      </ul>
      {loading && <LoadDialog session={session} id={loading} onClose={() => setLoading(undefined)} />}
    </Surface>
  )
}
