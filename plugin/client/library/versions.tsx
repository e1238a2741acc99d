import { useState } from 'react'
import type { Entry, EntryView, Release, Version } from '../../protocol.generated.ts'
import {
  Badge,
  Button,
  Confirm,
  call,
  Field,
  formatTime,
  navigate,
  Select,
  Textarea,
  toast,
  useLive,
  ValueView,
} from '../shared/index.ts'
import { Changes } from './changes.tsx'
import { hasDraft } from './entries.ts'
import { t } from './words.ts'

export function PublishDialog({ entry, onClose }: { entry: Entry; onClose(): void }) {
  const releases: (Release | 'first')[] = entry.published ? ['patch', 'minor', 'major'] : ['first', 'major']
  const [release, setRelease] = useState(releases[0] ?? 'patch')
  const [changelog, setChangelog] = useState('')

  async function publish(): Promise<void> {
    const number = release === 'first' ? { version: entry.latest } : { release }
    const { version } = await call('library.publish', { id: entry.id, changelog, ...number })
    toast(t('published', { version }))
  }

  return (
    <Confirm
      wide={!!entry.published}
      title={t('publishTitle', { name: entry.name })}
      action={t('publish')}
      onConfirm={publish}
      onClose={onClose}
    >
      <p className="tw-soft">{t('publishHint')}</p>
      <Field label={t('release')}>
        <Select
          options={releases.map((value) => ({ value, label: t(value, { version: entry.latest }) }))}
          value={release}
          onChange={setRelease}
        />
      </Field>
      <Field label={t('changelog')}>
        <Textarea value={changelog} onChange={setChangelog} />
      </Field>
      {entry.published && <Changes id={entry.id} from={entry.published} to={entry.latest} />}
    </Confirm>
  )
}

export function Versions({ view, onOpen }: { view: EntryView; onOpen(version: string): void }) {
  const [chosen, choose] = useState(view.version)
  const { versions } = view
  const shown = versions.find(({ version }) => version === chosen) ?? versions[0]
  return (
    <div className="tw-library-versions">
      <ul aria-label={t('versions')}>
        {versions.map(({ version, publishedAt, createdAt, changelog }) => (
          <li key={version}>
            <button
              type="button"
              className="tw-library-version"
              aria-current={version === shown?.version}
              onClick={() => choose(version)}
            >
              <span className="tw-row">
                <strong>{version}</strong>
                {!publishedAt && <Badge tone="warn">{t('draft')}</Badge>}
                <span className="tw-grow" />
                <span className="tw-small tw-faint">{formatTime(publishedAt ?? createdAt)}</span>
              </span>
              {changelog && <span className="tw-small tw-soft tw-clip">{changelog}</span>}
            </button>
          </li>
        ))}
      </ul>
      {shown && <VersionPane key={shown.version} view={view} shown={shown} onOpen={() => onOpen(shown.version)} />}
    </div>
  )
}

function VersionPane({ view, shown, onOpen }: { view: EntryView; shown: Version; onOpen(): void }) {
  const { entry, versions, revision } = view
  const { id } = entry
  const { version } = shown
  const [base, setBase] = useState(versions[versions.indexOf(shown) + 1]?.version ?? '')
  const [asking, ask] = useState<'restore' | 'discard'>()
  const text = useLive('library.get', { id, version }).value?.document.text
  const others = versions.filter((other) => other !== shown).map((other) => other.version)

  const actions = {
    restore: () => call('library.update', { id, revision, source: { text: text ?? '' } }),
    discard: () => call('library.delete', { id, version }),
  }
  const carryOut = (action: keyof typeof actions) => actions[action]().then(() => navigate.flow(id))

  return (
    <section className="tw-stack" aria-label={`${t('version')} ${version}`}>
      <div className="tw-row tw-wrap">
        <h3>{version}</h3>
        <span className="tw-grow tw-small tw-faint">{t('steps', { count: shown.steps })}</span>
        {version !== entry.latest && (
          <Button
            small
            disabled={text === undefined}
            onClick={() => (hasDraft(entry) ? ask('restore') : carryOut('restore'))}
          >
            {t('restore')}
          </Button>
        )}
        {!shown.publishedAt && others.length > 0 && (
          <Button small variant="danger" onClick={() => ask('discard')}>
            {t('discard')}
          </Button>
        )}
        <Button small onClick={onOpen}>
          {t('open')}
        </Button>
      </div>
      {shown.changelog && <p className="tw-library-changelog">{shown.changelog}</p>}
      {others.length > 0 && (
        <Field label={t('compareWith')}>
          <Select
            options={[{ value: '', label: t('nothing') }, ...others.map((value) => ({ value, label: value }))]}
            value={base}
            onChange={setBase}
          />
        </Field>
      )}
      {base ? <Changes id={id} from={base} to={version} /> : <ValueView value={text ?? ''} />}
      {asking && (
        <Confirm
          title={t(asking)}
          action={t(asking)}
          danger
          onConfirm={() => carryOut(asking)}
          onClose={() => ask(undefined)}
        >
          {t(`${asking}Hint`, { version })}
        </Confirm>
      )}
    </section>
  )
}
