import { Workflow } from 'lucide-react'
import type { CSSProperties, ReactNode } from 'react'
import { NEEDING_PERSON, needsPerson } from '../runs/needs.ts'
import { type Feature, followAddress, lazyView, PANEL, slot, strings, useLive } from '../shell/index.ts'

export const chunk = () => __loadChunk<typeof import('../chunks/views.tsx')>('./client.views.js')

const t = strings({ flows: 'Flows', needed: 'A run needs you' }, { flows: '流程', needed: '有运行在等你处理' })

const DOT: CSSProperties = {
  position: 'absolute',
  top: -3,
  right: -4,
  width: 8,
  height: 8,
  borderRadius: '50%',
  background: 'var(--dsw-alias-state-warn-primary)',
}

/** DSH lists no session that has no message, so a run's dock may be out of sight. The dot leads to such a run. */
function Icon({ size = 16 }: { size?: number }): ReactNode {
  const isNeeded = useLive('run.list', NEEDING_PERSON).value?.some(needsPerson)
  return (
    <span style={{ position: 'relative', display: 'inline-flex' }}>
      <Workflow size={size} strokeWidth={1.6} />
      {isNeeded && <span aria-hidden title={t('needed')} style={DOT} />}
    </span>
  )
}

export const panel: Feature = {
  needs: ['layout'],
  mount(ctx) {
    const Panel = lazyView(chunk, 'Panel')
    // A panel can be opened only once it is registered.
    ctx.slots.inject('main', () => {
      const unregister = ctx.slots.register({ name: 'main', key: PANEL }, Panel)
      const stopFollowing = followAddress(ctx)
      return () => {
        stopFollowing()
        unregister()
      }
    })
    slot(ctx, 'sidebar.panellist', { id: PANEL, order: 50, label: () => t('flows') }, Icon)
  },
}
