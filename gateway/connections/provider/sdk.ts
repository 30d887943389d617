// The SDK's OAuth helpers. This file is imported when first needed, since the SDK takes time and memory to load.
export {
  IssuerMismatchError,
  OAuthError,
  RegistrationRejectedError,
  checkResourceAllowed,
  createPrivateKeyJwtAuth,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  exchangeAuthorization,
  fetchToken,
  refreshAuthorization,
  registerClient,
  resolveClientMetadata,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
