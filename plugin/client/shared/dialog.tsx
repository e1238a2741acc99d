import { toFault } from 'dsh-turnwise/client'
import { X } from 'lucide-react'
import { type FormEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import { createPortal } from 'react-dom'
import type { Fault } from '../../protocol.generated.ts'
import { Button, IconButton } from './buttons.tsx'
import { FaultNotice } from './status.tsx'
import { classes, Surface } from './surface.tsx'
import { common } from './words.ts'

interface DialogProps {
  title: string
  footer?: ReactNode
  wide?: boolean
  css?: string
  /** Runs once at a time. If it fails, the dialog says why and keeps what was typed. */
  onSubmit?(): unknown
  onClose(): void
  children?: ReactNode
}

/** A modal dialog, open for as long as it is mounted. */
export function Dialog({ title, footer, wide, css, onSubmit, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null)
  const submitting = useRef(false)
  const [fault, setFault] = useState<Fault>()
  useLayoutEffect(() => {
    const dialog = ref.current
    dialog?.showModal()
    dialog?.querySelector<HTMLElement>('.tw-input:enabled, [type="submit"]')?.focus()
    return () => dialog?.close()
  }, [])
  const submit = async (event: FormEvent) => {
    event.preventDefault()
    event.stopPropagation()
    if (submitting.current) return
    submitting.current = true
    try {
      setFault(undefined)
      await onSubmit?.()
    } catch (error) {
      setFault(toFault(error))
    }
    submitting.current = false
  }
  return createPortal(
    <dialog
      ref={ref}
      className={classes('tw-dialog', wide && 'tw-dialog-wide')}
      aria-label={title}
      onCancel={(event) => {
        // A file picker that is closed sends the same event.
        if (event.target !== event.currentTarget) return
        event.preventDefault()
        event.stopPropagation()
        onClose()
      }}
      onClick={(event) => event.stopPropagation()}
      onKeyDown={(event) => {
        event.stopPropagation()
        // A key that is still held from opening the dialog must not confirm it.
        if (event.key === 'Enter' && event.repeat && event.target instanceof HTMLButtonElement) event.preventDefault()
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) void submit(event)
      }}
    >
      <Surface css={css}>
        <form className="tw-dialog-form" noValidate onSubmit={submit}>
          <div className="tw-row tw-dialog-head">
            <h2 className="tw-grow tw-clip">{title}</h2>
            <IconButton icon={X} label={common('close')} onClick={onClose} />
          </div>
          <div className="tw-stack tw-dialog-body">
            {children}
            {fault && <FaultNotice fault={fault} />}
          </div>
          {footer && <div className="tw-row tw-wrap tw-dialog-foot">{footer}</div>}
        </form>
      </Surface>
    </dialog>,
    document.body,
  )
}

interface ConfirmProps extends Pick<DialogProps, 'title' | 'wide' | 'css'> {
  /** The text of the button that goes ahead. */
  action: string
  danger?: boolean
  disabled?: boolean
  /** The dialog closes when this succeeds, unless it answers false. */
  onConfirm(): unknown
  onClose(): void
  children?: ReactNode
}

export const Confirm = ({
  action,
  danger,
  disabled,
  onConfirm,
  onClose,
  children,
  ...look
}: ConfirmProps): ReactNode => (
  <Dialog
    {...look}
    onClose={onClose}
    onSubmit={async () => !disabled && (await onConfirm()) !== false && onClose()}
    footer={
      <>
        <Button onClick={onClose}>{common('cancel')}</Button>
        <Button type="submit" variant={danger ? 'danger' : 'primary'} disabled={disabled}>
          {action}
        </Button>
      </>
    }
  >
    {children}
  </Dialog>
)
