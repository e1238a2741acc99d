import { Paperclip } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { createPortal } from 'react-dom'
import type { TrayView } from '../../host/attachments/wire.ts'
import { Button, Corner, FilePicker, follow, IconButton, Surface, toast, useStore } from '../shared/index.ts'
import css from './attachments.css'
import { Chips, useItems } from './chips.tsx'
import { useIntake, usePlace, useStandIn } from './place.ts'
import { add, forget, REMOTE, remove, uploads } from './uploads.ts'
import { t } from './words.ts'

interface Card {
  key: string
  callId?: string
  /** Stops a timed question's countdown, as typing an answer does. */
  engage?(): void
}

interface ClipProps {
  session: string
  card: Card
  tray: TrayView
}

function Clip({ session, card, tray, zone }: ClipProps & { zone: Element | null }): ReactNode {
  const picker = useRef<HTMLInputElement>(null)
  const items = useItems(tray)
  const take = (files: Iterable<File>) => add(session, tray.id, files)
  const engaged = items.length > 0
  useEffect(() => {
    if (engaged) card.engage?.()
  }, [engaged, card])
  const hovering = useIntake(zone, take)
  const hasFiles = items.some(({ upload }) => !upload?.error)
  useStandIn(zone, hasFiles, t('standIn'))
  return (
    <Surface css={css} className="tw-attach" data-hovering={hovering ? '' : undefined}>
      <div className="tw-row">
        <IconButton icon={Paperclip} label={t('attach')} onClick={() => picker.current?.click()} />
        {items.length === 0 && <span className="tw-small tw-faint">{t(hovering ? 'dropHere' : 'hint')}</span>}
        <Chips tray={tray.id} items={items} />
      </div>
      {[...new Set(items.flatMap(({ demotion }) => demotion ?? []))].map((demotion) => (
        <p key={demotion} className="tw-attach-note tw-faint">
          {t(demotion)}
        </p>
      ))}
      {items.map(
        ({ id, name, upload }) =>
          upload?.error && (
            <p key={id} role="alert" className="tw-attach-note tw-field-error">
              {t('leftOut', { name, reason: upload.error })}
            </p>
          ),
      )}
      <FilePicker input={picker} onPick={take} />
    </Surface>
  )
}

function Floating(props: ClipProps): ReactNode {
  const [zone, setZone] = useState<Element | null>(null)
  return createPortal(
    <Corner>
      <div ref={setZone} className="tw-corner-card tw-attach-floating">
        <Clip {...props} zone={zone} />
      </div>
    </Corner>,
    document.body,
  )
}

function OnCard(props: ClipProps): ReactNode {
  const [anchor, setAnchor] = useState<Element | null>(null)
  const place = usePlace(anchor)
  return (
    <span ref={setAnchor} hidden>
      {place?.is === 'inside' && createPortal(<Clip {...props} zone={place.card} />, place.holder)}
      {place?.is === 'floating' && <Floating {...props} />}
    </span>
  )
}

/** Shown above the composer while an answer waits for uploads. */
function Holding({ tray }: { tray: TrayView }): ReactNode {
  const late = useItems(tray).filter(({ staged, upload }) => !staged && !upload?.error)
  const count = late.length
  if (count === 0) return null
  return (
    <Surface css={css} className="tw-card tw-attach-holding" role="status">
      <div className="tw-row tw-wrap">
        <span className="tw-grow">{t('holding', { count })}</span>
        <Button small onClick={() => Promise.all(late.map(({ id }) => remove(tray.id, id)))}>
          {t('sendNow', { count })}
        </Button>
      </div>
      <Chips tray={tray.id} items={late} />
    </Surface>
  )
}

/** Says which failed uploads a card has left behind, and lets go of them. */
function useLeftBehind(session: string, trays: TrayView[] | undefined): void {
  const all = useStore(uploads)
  useEffect(() => {
    const open = (id: string) => !trays || trays.some((tray) => tray.id === id)
    const lost = all.filter((upload) => upload.session === session && upload.error && !open(upload.tray))
    if (lost.length === 0) return
    toast(t('notSent', { name: lost.map(({ name }) => name).join(', ') }), 'bad')
    forget((upload) => lost.includes(upload))
  }, [all, session, trays])
}

export function CardFiles({ session, card }: { session: string; card?: Card }): ReactNode {
  const [trays, setTrays] = useState<TrayView[]>()
  useEffect(
    () => follow<TrayView[]>(`${REMOTE}/watch`, { session }, (answer) => answer.ok && setTrays(answer.value)),
    [session],
  )
  useLeftBehind(session, trays)
  const open = card && trays?.find(({ answered, callId }) => !answered && callId === card.callId)
  return (
    <Surface style={{ display: 'contents' }}>
      {open && <OnCard key={`${card.key} ${open.id}`} session={session} card={card} tray={open} />}
      {trays?.map((tray) => tray.answered && <Holding key={tray.id} tray={tray} />)}
    </Surface>
  )
}
