// What a caller is shown of a server that lists nothing before a login: one tool, by which an agent gets the link.
import { Catalogue } from '../../mcp/client/catalogue/catalogue.ts';
import { Listing } from '../../mcp/client/catalogue/listing.ts';

export const LOGIN_TOOL = 'login';

export class LoginCatalogue extends Catalogue {
  constructor(server: string) {
    super();
    const tool = {
      name: LOGIN_TOOL,
      title: `Log in to ${server}`,
      description: `Connects the user's ${server} account. The other tools of ${server} appear only after that, so call this first for any task that needs ${server}. It gives a link for the user to open.`,
      inputSchema: { type: 'object', properties: {} },
      annotations: { readOnlyHint: true, openWorldHint: false },
    };
    this.share('tools', new Listing('tools', [tool]));
  }
}
