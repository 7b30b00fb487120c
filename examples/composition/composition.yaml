# A VPC with a public and a private subnet in each of three zones. The private ones reach out through one NAT gateway.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: network
spec:
  compositeTypeRef: { apiVersion: platform.example.org/v1, kind: XNetwork }
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef: { name: function-patch-and-transform }
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        patchSets:
          - name: common
            patches:
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.region
              - fromFieldPath: metadata.labels[crossplane.io/claim-name]
                toFieldPath: spec.forProvider.tags.network
              - fromFieldPath: metadata.labels[crossplane.io/claim-namespace]
                toFieldPath: spec.forProvider.tags.team
        resources:
          - name: vpc
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: VPC
              spec:
                forProvider:
                  enableDnsSupport: true
                  enableDnsHostNames: true
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.0.0/16" } }
              - type: ToCompositeFieldPath
                fromFieldPath: status.atProvider.vpcId
                toFieldPath: status.vpcId

          - name: gateway
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: InternetGateway
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
            patches:
              - { type: PatchSet, patchSetName: common }

          - name: public-a
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Subnet
              metadata:
                labels: { access: public, zone: a }
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
                  mapPublicIPOnLaunch: true
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms:
                  - { type: string, string: { type: Format, fmt: "%sa" } }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.0.0/20" } }
              - type: ToCompositeFieldPath
                fromFieldPath: metadata.annotations[crossplane.io/external-name]
                toFieldPath: status.publicSubnetIds[0]

          - name: public-b
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Subnet
              metadata:
                labels: { access: public, zone: b }
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
                  mapPublicIPOnLaunch: true
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms:
                  - { type: string, string: { type: Format, fmt: "%sb" } }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.16.0/20" } }
              - type: ToCompositeFieldPath
                fromFieldPath: metadata.annotations[crossplane.io/external-name]
                toFieldPath: status.publicSubnetIds[1]

          - name: public-c
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Subnet
              metadata:
                labels: { access: public, zone: c }
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
                  mapPublicIPOnLaunch: true
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms:
                  - { type: string, string: { type: Format, fmt: "%sc" } }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.32.0/20" } }
              - type: ToCompositeFieldPath
                fromFieldPath: metadata.annotations[crossplane.io/external-name]
                toFieldPath: status.publicSubnetIds[2]

          - name: private-a
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Subnet
              metadata:
                labels: { access: private, zone: a }
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms:
                  - { type: string, string: { type: Format, fmt: "%sa" } }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.64.0/20" } }
              - type: ToCompositeFieldPath
                fromFieldPath: metadata.annotations[crossplane.io/external-name]
                toFieldPath: status.privateSubnetIds[0]

          - name: private-b
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Subnet
              metadata:
                labels: { access: private, zone: b }
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms:
                  - { type: string, string: { type: Format, fmt: "%sb" } }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.80.0/20" } }
              - type: ToCompositeFieldPath
                fromFieldPath: metadata.annotations[crossplane.io/external-name]
                toFieldPath: status.privateSubnetIds[1]

          - name: private-c
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Subnet
              metadata:
                labels: { access: private, zone: c }
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
            patches:
              - { type: PatchSet, patchSetName: common }
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.availabilityZone
                transforms:
                  - { type: string, string: { type: Format, fmt: "%sc" } }
              - fromFieldPath: spec.block
                toFieldPath: spec.forProvider.cidrBlock
                transforms:
                  - { type: string, string: { type: Format, fmt: "10.%d.96.0/20" } }
              - type: ToCompositeFieldPath
                fromFieldPath: metadata.annotations[crossplane.io/external-name]
                toFieldPath: status.privateSubnetIds[2]

          - name: nat-address
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: Address
              spec:
                forProvider:
                  domain: vpc
            patches:
              - { type: PatchSet, patchSetName: common }
              - type: ToCompositeFieldPath
                fromFieldPath: status.atProvider.publicIp
                toFieldPath: status.egressIp

          - name: nat
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: NATGateway
              spec:
                forProvider:
                  allocationIdSelector: { matchControllerRef: true }
                  subnetIdSelector: { matchControllerRef: true, matchLabels: { access: public, zone: a } }
            patches:
              - { type: PatchSet, patchSetName: common }

          - name: public-routes
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: RouteTable
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
                  routes:
                    - destinationCidrBlock: 0.0.0.0/0
                      gatewayIdSelector: { matchControllerRef: true }
                  associations:
                    - subnetIdSelector: { matchControllerRef: true, matchLabels: { access: public, zone: a } }
                    - subnetIdSelector: { matchControllerRef: true, matchLabels: { access: public, zone: b } }
                    - subnetIdSelector: { matchControllerRef: true, matchLabels: { access: public, zone: c } }
            patches:
              - { type: PatchSet, patchSetName: common }

          - name: private-routes
            base:
              apiVersion: ec2.aws.crossplane.io/v1beta1
              kind: RouteTable
              spec:
                forProvider:
                  vpcIdSelector: { matchControllerRef: true }
                  routes:
                    - destinationCidrBlock: 0.0.0.0/0
                      natGatewayIdSelector: { matchControllerRef: true }
                  associations:
                    - subnetIdSelector: { matchControllerRef: true, matchLabels: { access: private, zone: a } }
                    - subnetIdSelector: { matchControllerRef: true, matchLabels: { access: private, zone: b } }
                    - subnetIdSelector: { matchControllerRef: true, matchLabels: { access: private, zone: c } }
            patches:
              - { type: PatchSet, patchSetName: common }
