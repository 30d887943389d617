import { packagesRecipe } from './packages.ts';
import { onBase, recipe, type Recipe } from './recipe.ts';

/** The npm package, started as /app/cli.js like the maker's image. It has no browser. */
export function playwrightRecipes(base: string): Recipe[] {
  const packages = packagesRecipe(base, '/app', ['@playwright/mcp']);
  const files = { Dockerfile: onBase('RUN ln -s node_modules/@playwright/mcp/cli.js /app/cli.js') };
  return [packages, recipe('playwright', { base: packages.tag, files })];
}
