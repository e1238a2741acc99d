export { carryOver } from '../editor/draft/comments.ts'
