import { ArrowLeft } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Fault } from '../../protocol.generated.ts'
import { Button, FaultNotice, IconButton, isOutage, Spinner } from '../shared/index.ts'

interface Props {
  title: string
  back: string
  onBack(): void
  badges: ReactNode
  actions: ReactNode
  /** The line below the title. */
  children: ReactNode
}

export function PageHeading({ title, back, onBack, badges, actions, children }: Props) {
  return (
    <header className="tw-panel-heading">
      <IconButton icon={ArrowLeft} label={back} onClick={onBack} />
      <div className="tw-panel-title">
        <div className="tw-row tw-wrap">
          <h2 className="tw-clip">{title}</h2>
          {badges}
        </div>
        {children}
      </div>
      <div className="tw-row tw-wrap tw-panel-actions">{actions}</div>
    </header>
  )
}

/** A page whose flow or run has not arrived, or does not exist. */
export function PagePending({ error, back, onBack }: Pick<Props, 'back' | 'onBack'> & { error: Fault | undefined }) {
  return (
    <div className="tw-empty">
      {error && !isOutage(error) ? <FaultNotice fault={error} /> : <Spinner />}
      {error && (
        <Button icon={ArrowLeft} onClick={onBack}>
          {back}
        </Button>
      )}
    </div>
  )
}
