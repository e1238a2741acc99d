import { Ellipsis, type LucideIcon } from 'lucide-react'
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from 'react'
import { Button, IconButton } from './buttons.tsx'
import { attempt } from './toast.ts'

const MARGIN = 8

export interface Point {
  x: number
  y: number
}

/** Where a popover goes that belongs to this element. */
export function below(element: Element): Point {
  const { left, bottom } = element.getBoundingClientRect()
  return { x: left, y: bottom + 4 }
}

interface PopoverProps {
  at: Point
  onClose(): void
  children: ReactNode
}

/** Floats above everything, inside the window. Its first control takes the focus, and gives it back afterwards. */
export function Popover({ at, onClose, children }: PopoverProps): ReactNode {
  const ref = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const box = ref.current
    if (!box) return
    const opener = document.activeElement
    box.popover = 'manual'
    box.showPopover()
    box.style.left = `${Math.max(MARGIN, Math.min(at.x, innerWidth - box.offsetWidth - MARGIN))}px`
    box.style.top = `${Math.max(MARGIN, Math.min(at.y, innerHeight - box.offsetHeight - MARGIN))}px`
    box.querySelector<HTMLElement>('input, button:enabled')?.focus()
    return () => {
      if (opener instanceof HTMLElement && box.contains(document.activeElement)) opener.focus({ preventScroll: true })
    }
  }, [at.x, at.y])
  useEffect(() => {
    const closeIfOutside = ({ target }: Event) => {
      // The button that opened it closes it by its own click.
      const exempt = target instanceof Element && target.closest('.tw-popover, .tw-button[aria-expanded="true"]')
      if (!exempt) onClose()
    }
    document.addEventListener('pointerdown', closeIfOutside, true)
    return () => document.removeEventListener('pointerdown', closeIfOutside, true)
  }, [onClose])
  const onKeyDown = (event: KeyboardEvent) => {
    event.stopPropagation()
    if (event.nativeEvent.isComposing || !['Escape', 'Tab'].includes(event.key)) return
    event.preventDefault()
    onClose()
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the events of the controls inside
    <div ref={ref} className="tw-popover" onKeyDown={onKeyDown} onClick={(event) => event.stopPropagation()}>
      {children}
    </div>
  )
}

export interface MenuItem {
  label: string
  icon?: LucideIcon
  danger?: boolean
  disabled?: boolean
  keys?: string
  onSelect(): unknown
}

type Items = readonly (MenuItem | false | undefined)[]

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('button:enabled')]
  const at = buttons.indexOf(event.target as HTMLElement)
  const to = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key]
  if (to === undefined) return
  event.preventDefault()
  buttons.at(to)?.focus()
}

export function MenuList({ at, items, onClose }: { at: Point; items: Items; onClose(): void }): ReactNode {
  return (
    <Popover at={at} onClose={onClose}>
      <div role="menu" className="tw-menu" onKeyDown={moveFocus}>
        {items
          .filter((item) => !!item)
          .map(({ label, icon: Icon, danger, disabled, keys, onSelect }) => (
            <button
              key={label}
              type="button"
              role="menuitem"
              className={danger ? 'tw-menu-item tw-menu-danger' : 'tw-menu-item'}
              disabled={disabled}
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                onClose()
                void attempt(onSelect())
              }}
            >
              {Icon && <Icon size={15} />}
              <span className="tw-grow">{label}</span>
              {keys && <kbd aria-hidden>{keys}</kbd>}
            </button>
          ))}
      </div>
    </Popover>
  )
}

interface MenuProps {
  label: string
  items: Items
  icon?: LucideIcon
  /** The button's text. Without it, the button is an icon. */
  children?: ReactNode
}

export function Menu({ label, items, icon, children }: MenuProps): ReactNode {
  const [at, setAt] = useState<Point>()
  const opener = {
    'aria-haspopup': true,
    'aria-expanded': !!at,
    onClick(event: MouseEvent) {
      event.stopPropagation()
      setAt(at ? undefined : below(event.currentTarget))
    },
  }
  return (
    <>
      {children ? (
        <Button small icon={icon} title={label} {...opener}>
          {children}
        </Button>
      ) : (
        <IconButton icon={icon ?? Ellipsis} label={label} {...opener} />
      )}
      {at && <MenuList at={at} items={items} onClose={() => setAt(undefined)} />}
    </>
  )
}
