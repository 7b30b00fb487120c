apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xnetworks.platform.example.org
spec:
  group: platform.example.org
  names: { kind: XNetwork, plural: xnetworks }
  claimNames: { kind: Network, plural: networks }
  defaultCompositionRef: { name: network }
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [block]
              properties:
                region: { type: string, default: us-east-1 }
                block:
                  description: The VPC's range is 10.BLOCK.0.0/16.
                  type: integer
                  minimum: 0
                  maximum: 255
            status:
              type: object
              properties:
                vpcId: { type: string }
                egressIp: { type: string }
                publicSubnetIds: { type: array, items: { type: string } }
                privateSubnetIds: { type: array, items: { type: string } }
