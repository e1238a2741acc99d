import { LoaderCircle, type LucideIcon } from 'lucide-react'
import { type ButtonHTMLAttributes, type MouseEvent, type ReactNode, useState } from 'react'
import { classes } from './surface.tsx'
import { attempt } from './toast.ts'

export interface ButtonProps extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, 'onClick'> {
  variant?: 'primary' | 'outline' | 'ghost' | 'danger'
  small?: boolean
  icon?: LucideIcon
  /** While a returned promise is open, the button takes no second click. A rejection is shown to the user. */
  onClick?(event: MouseEvent<HTMLButtonElement>): unknown
}

let lastClicked: Element | undefined

export function Button(props: ButtonProps): ReactNode {
  const { variant = 'outline', small, icon: Icon, onClick, className, children, ...rest } = props
  const [busy, setBusy] = useState(false)
  const click = (event: MouseEvent<HTMLButtonElement>) => {
    // The second click of a double one can land on a button that has taken the first one's place.
    if (event.detail > 1 && event.currentTarget !== lastClicked) return event.preventDefault()
    lastClicked = event.currentTarget
    const work = busy ? undefined : onClick?.(event)
    if (!(work instanceof Promise)) return
    setBusy(true)
    void attempt(work).then(() => setBusy(false))
  }
  const size = small ? 14 : 16
  return (
    <button
      type="button"
      className={classes('tw-button', `tw-button-${variant}`, small && 'tw-button-small', className)}
      aria-busy={busy || undefined}
      onClick={click}
      {...rest}
    >
      {Icon && (busy ? <LoaderCircle size={size} className="tw-spin" /> : <Icon size={size} />)}
      {children}
    </button>
  )
}

interface IconButtonProps extends ButtonProps {
  icon: LucideIcon
  label: string
  active?: boolean
}

export const IconButton = ({ label, active, className, ...rest }: IconButtonProps): ReactNode => (
  <Button
    variant="ghost"
    className={classes('tw-button-icon', className)}
    aria-label={label}
    aria-pressed={active}
    title={label}
    {...rest}
  />
)
