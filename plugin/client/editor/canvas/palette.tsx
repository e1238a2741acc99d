import { Fragment, type KeyboardEvent, type ReactNode, useId, useState } from 'react'
import { Input, type Kind, kindLabel, type Point, Popover, say } from '../../shared/index.ts'
import { ALL_KINDS, GROUPS, KINDS } from '../inspector/kinds/index.ts'
import { t } from '../words.ts'
import { KindTile } from './card.tsx'

/** Those whose name matches come before those whose description does. */
function search(query: string): Kind[] {
  const has = (...texts: string[]) => texts.some((text) => text.toLowerCase().includes(query.trim().toLowerCase()))
  const named = ALL_KINDS.filter((kind) => has(kind, kindLabel(kind)))
  return [...new Set([...named, ...ALL_KINDS.filter((kind) => has(...KINDS[kind].hint))])]
}

export function Palette({ at, onPick, onClose }: { at: Point; onPick(kind: Kind): void; onClose(): void }): ReactNode {
  const id = useId()
  const [query, setQuery] = useState('')
  const [active, setActive] = useState(0)
  const kinds = search(query)
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key]
    const index = (active + (step ?? 0) + kinds.length) % kinds.length
    const kind = kinds[index]
    if (step === undefined || !kind || event.nativeEvent.isComposing) return
    event.preventDefault()
    if (!step) return onPick(kind)
    setActive(index)
    document.getElementById(id + kind)?.scrollIntoView({ block: 'nearest' })
  }
  return (
    <Popover at={at} onClose={onClose}>
      <div className="tw-palette">
        <Input
          role="combobox"
          aria-label={t('searchSteps')}
          aria-expanded
          aria-controls={id}
          aria-activedescendant={id + kinds[active]}
          placeholder={t('searchSteps')}
          value={query}
          onChange={(text) => {
            setQuery(text)
            setActive(0)
          }}
          onKeyDown={onKeyDown}
        />
        <div id={id} role="listbox" aria-label={t('addStep')}>
          {kinds.map((kind, index) => {
            const { group, hint } = KINDS[kind]
            const opensGroup = !query && kinds.findIndex((other) => KINDS[other].group === group) === index
            return (
              <Fragment key={kind}>
                {opensGroup && <div className="tw-palette-group">{say(GROUPS[group])}</div>}
                <button
                  id={id + kind}
                  type="button"
                  role="option"
                  className="tw-menu-item"
                  aria-label={kindLabel(kind)}
                  aria-selected={index === active}
                  onPointerMove={() => setActive(index)}
                  onClick={() => onPick(kind)}
                >
                  <KindTile kind={kind} />
                  <span className="tw-grow">
                    {kindLabel(kind)}
                    <small>{say(hint)}</small>
                  </span>
                </button>
              </Fragment>
            )
          })}
          {!kinds.length && <div className="tw-palette-group">{t('noMatch')}</div>}
        </div>
      </div>
    </Popover>
  )
}
