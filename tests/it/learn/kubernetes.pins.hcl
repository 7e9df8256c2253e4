# What only a person knows of Kubernetes.

resource "t_deployment" {
  spec {
    selector = { match_labels = { app = "a" } }
    template = {
      metadata = { labels = { app = "a" } }
      spec     = { containers = [{ name = "a", image = one_of("a.invalid/a", "a.invalid/b") }] }
    }
  }
}

resource "t_rolebinding" {
  role_ref = { api_group = "rbac.authorization.k8s.io", kind = "Role", name = t_role.metadata.name }
}
