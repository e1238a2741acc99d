export { FlowEditor } from '../editor/editor.tsx'
export { SessionFlowsDialog } from '../editor/session/session-flows.tsx'
export { SessionTab } from '../editor/session/tab.tsx'
