// The only code that knows the markup of DSH's cards, which is not a public API.
import { useEffect, useLayoutEffect, useRef, useState } from 'react'

const CARD = '[data-question-key], [data-approval-key]'
const BODY = '[data-question-scroll], [data-approval-scroll]'

export type Place = { is: 'inside'; card: Element; holder: HTMLElement } | { is: 'collapsed' } | { is: 'floating' }

/** Where the paper-clip goes on the card that is pending beside `anchor`. */
export function usePlace(anchor: Element | null): Place | undefined {
  const [place, setPlace] = useState<Place>()
  useLayoutEffect(() => {
    if (!anchor) return
    const seat = anchor.closest('[data-composer-seat]')
    const holder = document.createElement('div')
    holder.style.flex = 'none'
    const look = () => {
      const card = seat?.querySelector(CARD)
      const body = card?.querySelector(BODY)
      if (card && body) {
        if (body.nextSibling === holder) return
        body.after(holder)
        setPlace({ is: 'inside', card, holder })
      } else {
        holder.remove()
        const is = card?.querySelector('[aria-expanded="false"]') ? 'collapsed' : 'floating'
        setPlace((before) => (before?.is === is ? before : { is }))
      }
    }
    const observer = new MutationObserver(look)
    if (seat) observer.observe(seat, { childList: true, subtree: true })
    look()
    return () => {
      observer.disconnect()
      holder.remove()
    }
  }, [anchor])
  return place
}

/** Takes the files that are dropped on `zone`, or pasted in it or with focus nowhere. True while files hover over it. */
export function useIntake(zone: Element | null, onFiles: (files: File[]) => void): boolean {
  const [hovering, setHovering] = useState(false)
  const take = useRef(onFiles)
  take.current = onFiles
  useEffect(() => {
    if (!zone) return
    const stopper = new AbortController()
    const options = { signal: stopper.signal }
    const drag = (event: Event) => {
      const { dataTransfer, relatedTarget, type } = event as DragEvent
      if (!dataTransfer?.types.includes('Files')) return
      // DSH listens on the document, and would put the files in the draft of its hidden composer.
      event.stopPropagation()
      event.preventDefault()
      setHovering(type === 'dragleave' ? zone.contains(relatedTarget as Node | null) : type !== 'drop')
      if (type === 'drop') take.current([...dataTransfer.files])
    }
    const paste = (event: ClipboardEvent) => {
      const { activeElement, body } = document
      if (!event.clipboardData?.files.length || !(activeElement === body || zone.contains(activeElement))) return
      // Text that was copied along with the files still goes into the answer.
      if (!event.clipboardData.types.includes('text/plain')) event.preventDefault()
      take.current([...event.clipboardData.files])
    }
    for (const type of ['dragenter', 'dragover', 'dragleave', 'drop']) zone.addEventListener(type, drag, options)
    document.addEventListener('paste', paste, options)
    return () => stopper.abort()
  }, [zone])
  return hovering
}

function write(field: HTMLTextAreaElement, text: string): void {
  // React hears of a new value only if it is set past its own setter.
  Reflect.set(HTMLTextAreaElement.prototype, 'value', text, field)
  field.dispatchEvent(new Event('input', { bubbles: true }))
}

/**
 * DSH takes no blank answer, so while an unanswered question has files, `words` stand in its answer field. Typing
 * replaces them, as does choosing an option.
 */
export function useStandIn(card: Element | null, hasFiles: boolean, words: string): void {
  useEffect(() => {
    const field = card?.querySelector<HTMLTextAreaElement>('[data-question-scroll] textarea')
    if (!card || !field) return
    if (!hasFiles) return field.value === words ? write(field, '') : undefined
    if (field.value === '' && !card.querySelector('[aria-checked="true"]')) write(field, words)
    const stopper = new AbortController()
    for (const type of ['beforeinput', 'compositionstart']) {
      field.addEventListener(type, () => field.value === words && field.select(), { signal: stopper.signal })
    }
    return () => stopper.abort()
  }, [card, hasFiles, words])
}
