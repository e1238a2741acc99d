import { Workflow } from 'lucide-react'
import { type Feature, lazyView, PANEL, slot, strings } from '../shell/index.ts'

export const chunk = () => __loadChunk<typeof import('../chunks/views.tsx')>('./client.views.js')

const t = strings({ flows: 'Flows' }, { flows: '流程' })

const Icon = ({ size = 16 }: { size?: number }) => <Workflow size={size} strokeWidth={1.6} />

export const panel: Feature = {
  needs: [],
  mount(ctx) {
    slot(ctx, 'main', { key: PANEL }, lazyView(chunk, 'Panel'))
    slot(ctx, 'sidebar.panellist', { id: PANEL, order: 50, label: () => t('flows') }, Icon)
  },
}
