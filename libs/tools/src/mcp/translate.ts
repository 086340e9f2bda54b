import { createHash } from 'node:crypto';
import type { CallToolResult, ContentBlock, Tool } from '@modelcontextprotocol/sdk/types.js';
import type { ToolDefinition } from '#domain/model';
import type { ToolResult } from '../tool.js';

const MAX_NAME = 64;
const MAX_DESCRIPTION = 4000;
const MAX_RESULT = 50_000;

export type McpTool = ToolDefinition & { readOnly: boolean };

export function toDefinition(server: string, tool: Tool): McpTool {
  return {
    name: offeredName(server, tool.name),
    description: (tool.description ?? tool.title ?? tool.name).slice(0, MAX_DESCRIPTION).toWellFormed(),
    // OpenAI refuses an object schema without `properties`.
    inputSchema: { ...tool.inputSchema, properties: tool.inputSchema.properties ?? {} },
    readOnly: tool.annotations?.readOnlyHint === true,
  };
}

/** A name within the providers' limits. It depends on nothing else, so all pods agree on it. */
function offeredName(server: string, tool: string): string {
  const full = `${server}__${tool}`;
  const name = full.replace(/[^\w-]/g, '_');
  if (name.length <= MAX_NAME) return name;
  return `${name.slice(0, MAX_NAME - 9)}_${createHash('sha256').update(full).digest('hex').slice(0, 8)}`;
}

export function toResult({ content, structuredContent, isError = false }: CallToolResult): ToolResult {
  const text =
    content.map(blockText).join('\n') || (structuredContent ? JSON.stringify(structuredContent) : '(no output)');
  if (text.length <= MAX_RESULT) return { text, isError };
  return {
    text: `${text.slice(0, MAX_RESULT).toWellFormed()}\n[cut: ${text.length - MAX_RESULT} more characters]`,
    isError,
  };
}

function blockText(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[binary resource omitted: ${block.resource.uri}]`;
    case 'resource_link':
      return `[resource ${block.name}: ${block.uri}]`;
    case 'image':
    case 'audio':
      return `[${block.type} omitted: ${block.mimeType}]`;
  }
}
