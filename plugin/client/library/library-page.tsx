import { History, Play, Plus, SearchX } from 'lucide-react'
import { useState } from 'react'
import type { Entry, EntryView, Example } from '../../protocol.generated.ts'
import { useWorkspace } from '../panel/workspace.ts'
import { Button, call, Empty, IconButton, Input, navigate, Part, QueryFault, useLive } from '../shared/index.ts'
import { DetailsDialog } from './details.tsx'
import { find } from './entries.ts'
import { EntryFacts, FlowCard } from './flow-card.tsx'
import { ImportMenu } from './import.tsx'
import { RunDialog } from './run-dialog.tsx'
import { wordsOf } from './shipped.ts'
import { t } from './words.ts'

interface FlowFilter {
  search: string
  tags: string[]
}

export const ALL_FLOWS: FlowFilter = { search: '', tags: [] }

export function LibraryPage({ filter, onFilter }: { filter: FlowFilter; onFilter(filter: FlowFilter): void }) {
  const cwd = useWorkspace()
  const { value: entries, error } = useLive('library.list', { cwd })
  const [listing, setListing] = useState(false)
  const [creating, setCreating] = useState(false)
  const [running, setRunning] = useState<EntryView>()
  const filtered = filter.search !== '' || filter.tags.length > 0
  const tags = [...new Set([...filter.tags, ...(entries ?? []).flatMap((entry) => entry.tags)])].sort()
  const shown =
    entries && find(entries, filter.search).filter((entry) => filter.tags.every((tag) => entry.tags.includes(tag)))
  const toggle = (tag: string): void =>
    onFilter({
      ...filter,
      tags: filter.tags.includes(tag) ? filter.tags.filter((other) => other !== tag) : [...filter.tags, tag],
    })

  return (
    <div className="tw-library-page">
      <div className="tw-row tw-wrap tw-library-tools">
        <Input
          type="search"
          aria-label={t('findFlow')}
          placeholder={t('findFlow')}
          value={filter.search}
          onChange={(search) => onFilter({ ...filter, search })}
        />
        <Button icon={History} onClick={() => setListing(true)}>
          {t('sessionFlows')}
        </Button>
        <ImportMenu />
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          {t('newFlow')}
        </Button>
      </div>
      {tags.length > 0 && (
        <fieldset className="tw-library-tags" aria-label={t('tags')}>
          {tags.map((tag) => (
            <button key={tag} type="button" aria-pressed={filter.tags.includes(tag)} onClick={() => toggle(tag)}>
              {tag}
            </button>
          ))}
        </fieldset>
      )}
      <QueryFault error={error} />
      <ul className="tw-library-grid" aria-label={t('library')}>
        {shown?.map((entry) => (
          <FlowCard
            key={entry.id}
            flow={entry}
            onOpen={() => navigate.flow(entry.id)}
            action={
              <IconButton
                icon={Play}
                label={t('runFlow', { name: wordsOf(entry).name })}
                onClick={async () => setRunning(await call('library.get', { id: entry.id, cwd }))}
              />
            }
          >
            <EntryFacts entry={entry} />
          </FlowCard>
        ))}
      </ul>
      {filtered && shown?.length === 0 && (
        <Empty icon={SearchX} title={t('noMatch')}>
          <Button onClick={() => onFilter(ALL_FLOWS)}>{t('clear')}</Button>
        </Empty>
      )}
      {entries && !filtered && <Examples entries={entries} />}
      {listing && <Part name="SessionFlows" onClose={() => setListing(false)} />}
      {creating && (
        <DetailsDialog
          title={t('newFlow')}
          action={t('create')}
          onSubmit={async (details) => navigate.flow((await call('library.create', details)).entry.id)}
          onClose={() => setCreating(false)}
        />
      )}
      {running && <RunDialog view={running} onClose={() => setRunning(undefined)} />}
    </div>
  )
}

async function adopt({ id, needs }: Example): Promise<void> {
  await call('library.addExamples', { ids: [id, ...needs] })
  navigate.flow(id)
}

function Examples({ entries }: { entries: Entry[] }) {
  const examples = (useLive('library.examples', {}).value ?? []).filter(
    ({ id }) => !entries.some((entry) => entry.id === id),
  )
  if (examples.length === 0) return null
  return (
    <section className="tw-stack tw-library-examples" aria-label={t('examples')}>
      <div>
        <h3>{t('examples')}</h3>
        <p className="tw-faint">{t('examplesHint')}</p>
      </div>
      <ul className="tw-library-grid">
        {examples.map((example) => (
          <FlowCard key={example.id} flow={example} onOpen={() => adopt(example)} />
        ))}
      </ul>
    </section>
  )
}
