// A stdio server with the kind of tools that real ones have. Its description of `refund` comes from the variable TEXT.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'shop', version: '1' });
const text = (value: unknown) => ({ content: [{ type: 'text' as const, text: JSON.stringify(value, null, 2) }] });

server.registerTool(
  'find_orders',
  {
    description: "Finds a customer's orders, newest first.",
    annotations: { readOnlyHint: true },
    inputSchema: {
      customer: z.string().describe('An email address or a name'),
      status: z.enum(['open', 'shipped', 'refunded']).optional(),
      limit: z.number().int().default(20),
      tags: z.array(z.string()).optional().describe('Only orders that have all of these'),
    },
  },
  (asked) => text({ asked, orders: [{ id: 1042, total: '59.00 EUR', status: 'shipped' }] }),
);
server.registerTool(
  'refund',
  {
    description: process.env.TEXT ?? 'Refunds an order.',
    inputSchema: { order: z.number().int(), amount: z.number() },
  },
  (asked) => text({ refunded: asked }),
);
console.error('Connected to the orders database');
await server.connect(new StdioServerTransport());
