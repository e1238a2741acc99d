import { Route } from 'lucide-react'
import { type Feature, guarded, lazyView, navigate, provide, slot, strings, TAB } from '../shell/index.ts'
import css from './mount.css'

const chunk = () => __loadChunk<typeof import('../chunks/editor.tsx')>('./client.editor.js')

const t = strings(
  { title: 'Flow', hint: 'Draw steps and run them in this session', open: 'Session flow' },
  { title: '流程', hint: '画出步骤，并在当前会话中运行', open: '会话流程' },
)

const FootButton = ({ wide }: { wide?: boolean }) => (
  <button type="button" className="tw-foot" aria-label={t('open')} title={t('open')} onClick={() => navigate.tab()}>
    <style>{css}</style>
    <Route size={16} strokeWidth={1.6} />
    {wide && t('open')}
  </button>
)

export const editor: Feature = {
  needs: [],
  mount: (ctx) =>
    provide(ctx, { FlowEditor: lazyView(chunk, 'FlowEditor'), SessionFlows: lazyView(chunk, 'SessionFlowsDialog') }),
}

export const sessionTab: Feature = {
  needs: ['sidebarRightTabs', 'sidebarRight'],
  mount(ctx) {
    const title = () => t('title')
    const guide = [{ id: TAB, order: 50, title, description: () => t('hint'), icon: Route }]
    ctx.effect(() => ctx.sidebarRightTabs.register({ id: TAB, kind: TAB, title, guide }))
    slot(ctx, 'sidebar.right.pane.tab', { key: TAB }, lazyView(chunk, 'SessionTab'))
    slot(ctx, 'sidebar.footer.action', { id: TAB }, guarded(FootButton))
  },
}
